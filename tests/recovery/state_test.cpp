#include <rapidcheck.h>

#include <osprey/osprey.hpp>

#include "support/checks.hpp"

namespace state_test {

using namespace osprey::detail;

struct Leaf {
  std::int16_t size = 0;
};
OSPREY_FIELDS(Leaf, size);

struct Tree {
  Leaf leaf;
  std::vector<Tree> branches;
};
OSPREY_FIELDS(Tree, leaf, branches);

struct ColouredLeaf {
  std::string colour = "green";
  std::int16_t size = 0;
};
OSPREY_FIELDS(ColouredLeaf, colour, size);

struct ColouredTree {
  ColouredLeaf leaf;
  std::vector<ColouredTree> branches;
  int age = 7;
};
OSPREY_FIELDS(ColouredTree, leaf, branches, age);

struct Flagged {
  std::string name;
  unsigned flag : 1;
};

template <class T>
std::string changeFrom(std::string_view saved) {
  try {
    return Gaps{saved, formOf<T>()}.empty() ? "none" : "fields";
  } catch (const osprey::Error& error) {
    return error.what();
  }
}

TEST_CASE("the text of a type is part of the format") {
  CHECK(toText(formOf<Tree>()) == "struct(leaf:struct(size:i16),branches:list(again2))");
  CHECK(toText(
            formOf<std::tuple<bool, char, float, std::array<std::uint8_t, 3>, osprey::Timing>>()) ==
        "tuple(bool,char,f32,array3(u8),enum8)");
  CHECK(toText(formOf<std::variant<osprey::Record, std::optional<osprey::Timestamp>,
                                   std::chrono::minutes>>()) ==
        "variant(codec Record,optional(time1/1000000000(i64)),duration60/1(i64))");
}

TEST_CASE("bytes are read into structs that have gained fields, at any depth") {
  std::string bytes;
  osprey::Writer{bytes}.write(Tree{{1}, {{{2}, {}}}});
  const Gaps gaps{toText(formOf<Tree>()), formOf<ColouredTree>()};
  osprey::Reader reader = gaps.reader(bytes);
  const auto tree = reader.read<ColouredTree>();
  CHECK(reader.remaining() == 0);
  CHECK((tree.leaf.size == 1 && tree.age == 7));
  CHECK((tree.branches.at(0).leaf.colour == "green" && tree.branches.at(0).leaf.size == 2));
}

TEST_CASE("any other change of type is named") {
  CHECK(changeFrom<Leaf>("tuple(i16)") == "none");
  CHECK(changeFrom<Tree>("struct(leaf:struct(size:i32))") ==
        "the field leaf.size was i32, and is now i16");
  CHECK(changeFrom<ColouredLeaf>("struct(size:i16,colour:string)") ==
        "the field colour has changed its place among the fields");
  CHECK(test::contains(changeFrom<ColouredLeaf>("tuple(string)"), "had 1 members, and now has 2"));
  CHECK(test::contains(changeFrom<std::pair<ColouredLeaf, ColouredLeaf>>(
                           "tuple(struct(size:i16),struct(colour:string))"),
                       "was two with different fields"));
}

TEST_CASE(
    "a bit-field that only a record's encoding meets is refused, and not read through a copy") {
  std::string bytes;
  CHECK_REFUSED(osprey::Writer{bytes}.write(Flagged{"a", 1}),
                "cannot encode Flagged, since it has a bit-field");
}

TEST_CASE("blocks that are dealt again are each taken once, in order and in even shares") {
  CHECK(rc::check([] {
    std::vector<int> taken(*rc::gen::inRange(0, 200));
    std::vector<Turns> tasks{Turns::all(taken.size())};
    for (std::size_t left = taken.size(); left > 0;) {
      std::size_t turn = 0;
      tasks = deal(tasks, *rc::gen::inRange<std::size_t>(1, 6), turn);
      RC_ASSERT(turn == left % tasks.size());
      for (Turns& turns : tasks) {
        for (int count = *rc::gen::inRange(1, 30); count > 0 && !turns.empty(); --count, --left) {
          const std::uint64_t block = turns.front();
          RC_ASSERT(turns.has(block) && taken.at(block)++ == 0);
          turns.pop();
          RC_ASSERT(!turns.has(block) && (turns.empty() || turns.front() > block));
        }
      }
    }
    RC_ASSERT(std::ranges::all_of(tasks, &Turns::empty));
  }));
  std::size_t turn = 0;
  std::vector<Turns> endless =
      deal({Turns::all(std::numeric_limits<std::uint64_t>::max())}, 2, turn);
  endless.front().pop();
  endless.front().pop();
  CHECK(deal(endless, 3, turn = 0).front().front() == 1);
}

}  // namespace state_test
