// Sources, and the steps that need no key.
#include <list>
#include <map>
#include <osprey/osprey.hpp>
#include <range/v3/view/generate_n.hpp>
#include <range/v3/view/iota.hpp>
#include <range/v3/view/zip.hpp>
#include <sstream>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace steps_test {

using osprey::Collector;
using osprey::Environment;
using test::sorted;
using Ints = std::vector<int>;
using Strings = std::vector<std::string>;

struct Person {
  std::string name;
  Ints scores;
};

TEST_CASE("from takes containers, and the views of std and range-v3") {
  Environment env;
  const std::list<int> list{1, 2};
  const std::map<std::string, int> map{{"a", 1}};
  const Strings names{"x", "y"};
  std::istringstream text{"7 8"};
  const auto copied = env.from(list).collect();
  const auto entries = env.from(map).map([](const auto& entry) { return entry.first; }).collect();
  const auto literals = env.from({"p", "q"}).collect();
  const auto bits = env.from(std::vector{true, false}).collect();
  const auto viewed = env.from(names | std::views::reverse).collect();
  const auto parsed = env.from(std::views::istream<int>(text)).collect();
  const auto zipped = env.from(ranges::views::zip(names, ranges::views::iota(0))).collect();
  const auto made =
      env.from(ranges::views::generate_n([n = 0]() mutable { return ++n; }, 3)).collect();
  const auto none = env.from(Ints{}).collect();
  env.execute();
  CHECK(copied.get() == Ints{1, 2});
  CHECK(entries.get() == Strings{"a"});
  CHECK(literals.get() == Strings{"p", "q"});
  CHECK(bits.get() == std::vector{true, false});
  CHECK(viewed.get() == Strings{"y", "x"});
  CHECK(parsed.get() == Ints{7, 8});
  CHECK(zipped.get() == std::vector<std::pair<std::string, int>>{{"x", 0}, {"y", 1}});
  CHECK(made.get() == Ints{1, 2, 3});
  CHECK(none.get().empty());
  CHECK(names == Strings{"x", "y"});
}

TEST_CASE("generate gives each index once, however many tasks share them") {
  for (const std::uint64_t count : {0, 1, 5, 100'003}) {
    Environment env{test::withParallelism(7)};
    const auto indices = env.generate(count, std::identity{}).collect();
    env.execute();
    CHECK(std::ranges::equal(sorted(indices.get()), std::views::iota(std::uint64_t{0}, count)));
  }
}

TEST_CASE("a source is endless if its type or the program says so") {
  const auto counted = [](auto source) {
    Environment env;
    source(env).countAll().print();
    return env.explain();
  };
  CHECK_REFUSED(counted([](Environment& env) { return env.from(std::views::iota(0)); }), "endless");
  CHECK_REFUSED(counted([](Environment& env) { return env.from(ranges::views::iota(0)); }),
                "endless");
  CHECK_REFUSED(counted([](Environment& env) { return env.from(Ints{}).endless(); }), "endless");
  CHECK_NOTHROW(counted([](Environment& env) { return env.from(std::views::iota(0, 9)); }));
}

TEST_CASE("steps keep the order, and take member pointers and each form of argument") {
  Environment env;
  Strings peeked;
  const auto people = env.from(std::vector<Person>{{"a b", {1, 2}}, {"", {3}}, {"c", {}}});
  const auto names = people.map(&Person::name)
                         .peek([&](const std::string& name) { peeked.push_back(name); })
                         .filter([](const auto& name) { return name.size(); })
                         .map([](std::string&& name) { return std::move(name) + "!"; })
                         .collect();
  const auto scores = people.flatMap(&Person::scores)
                          .flatMap([](int n) { return n == 2 ? std::nullopt : std::optional{n}; })
                          .flatMap<int>([](int n, Collector<int>& out) {
                            for (int i = 0; i < n; ++i) out.push(n);
                          })
                          .collect();
  const auto words =
      people
          .flatMap([](const Person& person) {
            return person.name | std::views::split(' ') | std::views::transform([](auto word) {
                     return std::string_view{word.begin(), word.end()};
                   });
          })
          .collect();
  env.execute();
  CHECK(peeked == Strings{"a b", "", "c"});
  CHECK(names.get() == Strings{"a b!", "c!"});
  CHECK(scores.get() == Ints{1, 3, 3, 3});
  CHECK(words.get() == Strings{"a", "b", "c"});
}

TEST_CASE("tryMap keeps each failed record whole, and warns if nothing reads them") {
  Environment env;
  const auto parse = [](std::string&& text) {
    const std::string taken = std::move(text);
    return taken == "?" ? throw std::runtime_error{"not a number"} : std::stoi(taken);
  };
  const auto text = env.from({"1", "?", "3"});
  const auto [values, failures] = text.tryMap(parse);
  const auto good = values.collect();
  const auto bad = failures.collect();
  text.tryMap(parse).values.name("careless").forEach([](int) {});
  test::Capture errors{stderr};
  const osprey::RunReport report = env.execute();
  CHECK(test::contains(errors.text(), "careless sent 1 record to an output that nothing reads"));
  CHECK(report.warnings.size() == 1);
  CHECK(good.get() == Ints{1, 3});
  CHECK(bad.get() == std::vector<osprey::Failure<std::string>>{{"?", "not a number"}});
}

TEST_CASE("move-only records and callables flow, but cannot be copied to several") {
  using Box = std::unique_ptr<int>;
  const auto boxes = [](Environment& env) {
    std::vector<Box> all;
    for (int i = 0; i < 100; ++i) all.push_back(std::make_unique<int>(i));
    return env.from(std::move(all));
  };
  const auto addOwned = [] {
    return [one = std::make_unique<int>(1)](Box box) { return *box + *one; };
  };

  Environment env{test::withParallelism(3)};
  const auto result = boxes(env)
                          .groupByKey([](const Box& box) { return *box % 5; })
                          .filter([](const Box& box) { return *box < 3; })
                          .shuffle()
                          .map(addOwned())
                          .collect();
  env.execute();
  CHECK(sorted(result.get()) == Ints{1, 2, 3});

  Environment twice;
  const auto shared = boxes(twice).name("boxes");
  shared.merge(shared).print();
  CHECK_REFUSED(twice.execute(), "boxes has 2 consumers, but its records of type unique_ptr<int>");

  Environment wide;
  boxes(wide).map(addOwned()).parallelism(2).print();
  CHECK_REFUSED(wide.execute(), "its callable or part cannot be copied");
}

TEST_CASE("ofType picks one alternative of a variant, which it moves") {
  Environment env;
  const auto mixed = env.from(std::vector<std::variant<int, std::string>>{1, "a", 2});
  const auto numbers = mixed.ofType<int>().collect();
  const auto texts = mixed.ofType<std::string>().collect();
  using Box = std::unique_ptr<int>;
  const auto boxed =
      env.from({7, 8})
          .map([](int n) -> std::variant<int, Box> { return std::make_unique<int>(n); })
          .ofType<Box>()
          .collect();
  env.execute();
  CHECK(numbers.get() == Ints{1, 2});
  CHECK(texts.get() == Strings{"a"});
  CHECK(*boxed.get().at(1) == 8);
}

TEST_CASE("print writes whole lines, from any number of tasks") {
  Environment env{test::withParallelism(4)};
  env.generate(20'000, [](std::uint64_t) { return std::pair{std::string{"line"}, 1.5}; })
      .print()
      .parallelism(4);
  test::Capture output{stdout};
  env.execute();
  std::string expected;
  for (int i = 0; i < 20'000; ++i) expected += "line 1.5\n";
  const bool same = output.text() == expected;
  CHECK(same);
}

TEST_CASE("an environment runs once, and its results are read after the end") {
  Environment env;
  const auto numbers = env.from({1});
  const auto collected = numbers.collect().name("all");
  CHECK_REFUSED(collected.get(), "after execute()");
  CHECK_REFUSED(numbers.merge(Environment{}.from({2})), "streams of one environment");
  const osprey::RunReport report = env.execute();
  CHECK(report.at("all").recordsIn == 1);
  CHECK_FALSE(report.stopped);
  CHECK_REFUSED(report.at("none"), "The names are IterableStreamProducer_1, all");
  CHECK_REFUSED(env.execute(), "runs once");
  CHECK_REFUSED(numbers.print(), "cannot be changed");
  CHECK(test::contains(env.explain(), "all:CollectProducer[void]_2"));
}

}  // namespace steps_test
