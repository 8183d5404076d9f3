// Each join against nested loops.
#include <random>

#include "script.hpp"

namespace joins_test {

using namespace test;
using osprey::Environment;

struct Row {
  int id;
  int key;
  Ms time;
};

/// The ids of a pair, with -1 for a side that is missing.
using Pairs = std::vector<std::pair<int, int>>;

int idOf(const std::optional<Row>& row) { return row ? row->id : -1; }

template <class Stream>
auto pairsOf(const Stream& joined) {
  return joined.map([](const auto& pair) { return std::pair{idOf(pair.left), idOf(pair.right)}; })
      .collect();
}

template <class Matches>
Pairs nestedLoops(const std::vector<Row>& lefts, const std::vector<Row>& rights, Matches matches,
                  bool keepLeft = false, bool keepRight = false) {
  Pairs pairs;
  std::set<int> paired;
  for (const Row& left : lefts) {
    for (const Row& right : rights) {
      if (left.key != right.key || !matches(left.time, right.time)) continue;
      pairs.emplace_back(left.id, right.id);
      paired.insert({left.id, right.id});
    }
    if (keepLeft && !paired.contains(left.id)) pairs.emplace_back(left.id, -1);
  }
  for (const Row& right : rights) {
    if (keepRight && !paired.contains(right.id)) pairs.emplace_back(-1, right.id);
  }
  return sorted(pairs);
}

TEST_CASE("joins give what nested loops give") {
  for (unsigned seed = 1; seed <= 60; seed += test::stride()) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const auto below = [&](Ms limit) { return static_cast<Ms>(random() % limit); };
    std::array<std::vector<Row>, 2> rows;
    for (int id = 0; id < 150; ++id)
      rows.at(below(2)).push_back({id, static_cast<int>(below(id < 100 ? 6 : 40)), id + below(10)});
    const Ms size = 1 + below(20);
    const Ms lower = below(20) - 12;
    const Ms upper = lower + below(15);

    Environment env{withParallelism(1 + below(3)).set("osprey.batch.size", 1 + below(20))};
    const auto keyed = [&](const std::vector<Row>& side) {
      return env.from(side)
          .eventTime([](const Row& row) { return at(row.time); }, osprey::outOfOrder(10ms))
          .groupByKey(&Row::key);
    };
    const auto left = keyed(rows[0]);
    const auto right = keyed(rows[1]);
    const auto window = osprey::tumbling(1ms * size);
    const auto inner = pairsOf(left.join(right, window));
    const auto lefts = pairsOf(left.leftJoin(right, window));
    const auto whole = pairsOf(left.outerJoin(right));
    const auto near = pairsOf(left.intervalJoin(right, 1ms * lower, 1ms * upper));
    const auto grouped = left.coGroup(right, osprey::sessions(1h))
                             .map([](const auto& pane) {
                               return pane.value.first.size() * pane.value.second.size();
                             })
                             .aggregateAll(osprey::sum())
                             .collect();
    CHECK(env.execute().warnings.empty());

    const auto sameWindow = [&](Ms one, Ms other) { return one / size == other / size; };
    const auto always = [](Ms, Ms) { return true; };
    const auto close = [&](Ms one, Ms other) {
      return one + lower <= other && other <= one + upper;
    };
    const bool same = sorted(inner.get()) == nestedLoops(rows[0], rows[1], sameWindow) &&
                      sorted(lefts.get()) == nestedLoops(rows[0], rows[1], sameWindow, true) &&
                      sorted(whole.get()) == nestedLoops(rows[0], rows[1], always, true, true) &&
                      sorted(near.get()) == nestedLoops(rows[0], rows[1], close);
    REQUIRE(same);
    REQUIRE(grouped.get().at(0).value == nestedLoops(rows[0], rows[1], always).size());
  }
}

TEST_CASE("an interval join drops what is late, and frees what can have no partner") {
  using Held = std::shared_ptr<int>;
  Environment env;
  const osprey::Inlet<std::pair<Ms, Held>> inlet;
  const auto keyed =
      env.from(inlet)
          .eventTime([](const auto& row) { return at(row.first); }, osprey::ascending())
          .groupByKey([](const auto&) { return 0; });
  keyed.intervalJoin(keyed, 1ms, 5ms).name("join").forEach([](const auto&) {});
  const osprey::Job job = env.start();
  const Held token = std::make_shared<int>();
  inlet.push({0, token});
  inlet.push({6, nullptr});
  waitUntil([&] { return token.use_count() == 1; });
  inlet.push({5, nullptr});
  waitUntil([&] { return job.metrics().at("join").recordsDropped == 2; });
  CHECK(job.metrics().at("join").recordsOut == 0);
  CHECK(contains(job.metrics().warnings.at(0), "older than the watermark"));
}

}  // namespace joins_test
