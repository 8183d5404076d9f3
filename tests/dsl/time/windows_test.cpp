// What the scenarios and the model do not cover: the other shapes, chains of windows, and refusals.
#include "script.hpp"
#include "support/files.hpp"

namespace windows_test {

using namespace test;
using osprey::Accumulation;
using osprey::Environment;
using osprey::Timestamp;
using osprey::TriggerContext;
using Numbers = std::vector<Ms>;

constexpr auto valueOf = [](auto pane) { return std::move(pane.value); };

TEST_CASE("sessions do not depend on the order of arrival") {
  Numbers times{0, 8, 16};
  do {
    std::vector<Step> steps;
    for (const Ms time : times) steps.push_back({Step::Kind::Record, time, 0, 1});
    CHECK(play({.gap = 10}, steps, {})[0].panes == std::vector<Sum>{{'o', 0, 26, 3}});
  } while (std::ranges::next_permutation(times).found);
}

TEST_CASE("a count window gives the last records after each slide, and the rest at the end") {
  for (Ms size = 1; size <= 5; ++size) {
    for (Ms slide = 1; slide <= 5; ++slide) {
      INFO("size ", size, ", slide ", slide);
      constexpr Ms count = 13;
      Numbers expected;
      for (Ms end = slide; end < count + slide; end += slide) {
        Ms sum = 0;
        for (Ms i = std::max<Ms>(0, end - size); i < std::min(end, count); ++i) sum += 1 << i;
        if (sum > 0) expected.push_back(sum);
      }
      Environment env;
      const auto windowed = env.generate(count, [](std::uint64_t i) { return Ms{1} << i; })
                                .windowAll(osprey::countWindow(size, slide));
      const auto sums = windowed.aggregate(osprey::sum()).map(valueOf).collect();
      const auto skipped = windowed.dropped().collect();
      env.execute();
      CHECK(sums.get() == expected);
      CHECK(skipped.get().empty() == (size >= slide));
    }
  }
}

TEST_CASE("a global window needs no time, and on an endless stream needs a trigger") {
  Environment env;
  const auto whole = env.from(Numbers{1, 2, 3}).windowAll(osprey::globalWindow());
  const auto counts = whole.trigger(osprey::atWatermark().early(osprey::everyCount(2)))
                          .count()
                          .map(valueOf)
                          .collect();
  env.execute();
  CHECK(counts.get() == std::vector<std::uint64_t>{2, 3});

  Environment endless;
  endless.from(Numbers{}).endless().windowAll(osprey::globalWindow()).count().print();
  CHECK_REFUSED(endless.explain(), "add a window or a trigger");
}

TEST_CASE("first and last go by event time, and panes feed another window") {
  Environment env{withParallelism(2)};
  const auto ends = env.from(Numbers{3, 1, 2, 15, 11, 27, 41})
                        .eventTime(at, osprey::outOfOrder(5ms))
                        .groupByKey([](Ms time) { return time % 2; })
                        .window(osprey::tumbling(10ms))
                        .aggregate(osprey::first(), osprey::last())
                        .map([](const auto& pane) {
                          return (100 * std::get<0>(pane.value)) + std::get<1>(pane.value);
                        })
                        .windowAll(osprey::tumbling(20ms))
                        .reduce(std::plus{})
                        .map(valueOf)
                        .collect();
  CHECK(contains(env.explain(), "CombineProducer"));
  CHECK(env.execute().warnings.empty());
  CHECK(ends.get() == Numbers{103 + 202 + 1115, 2727, 4141});
}

/// Fires 3 ms of event time after a record, twice at most.
struct Echo {
  using State = int;
  static bool onRecord(Ms /*record*/, int& /*fired*/, TriggerContext& context) {
    context.setTimer(context.time() + 3ms);
    return false;
  }
  static bool onTimer(Timestamp /*time*/, int& fired, TriggerContext& /*context*/) {
    return ++fired <= 2;
  }
  static void merge(int& fired, int other) { fired += other; }
};

TEST_CASE("a user's trigger keeps its state and timer as its session grows") {
  Environment env;
  const auto counts = env.from(Numbers{0, 1, 4, 5, 9, 13, 14})
                          .eventTime(at, osprey::ascending())
                          .windowAll(osprey::sessions(10ms))
                          .trigger(Echo{})
                          .count()
                          .map(valueOf)
                          .collect();
  env.execute();
  CHECK(counts.get() == std::vector<std::uint64_t>{3, 5, 7});
}

TEST_CASE("move-only records are grouped, and windows at the ends of time saturate") {
  Environment env;
  osprey::TestStream<std::unique_ptr<int>> script;
  script.add(std::make_unique<int>(1), Timestamp::min())
      .add(std::make_unique<int>(2), Timestamp::max() - 1ns);
  const auto panes = env.from(std::move(script))
                         .windowAll(osprey::tumbling(1h))
                         .allowedLateness({})
                         .group()
                         .collect();
  env.execute();
  REQUIRE(panes.get().size() == 2);
  CHECK(panes.get()[0].window.start == Timestamp::min());
  CHECK(panes.get()[1].window.end == Timestamp::max());
  CHECK(*panes.get()[1].value.at(0) == 2);
}

TEST_CASE("dropped records that nothing reads are a warning") {
  Environment env;
  env.from(Numbers{50, 1})
      .eventTime(at, osprey::ascending())
      .windowAll(osprey::tumbling(10ms))
      .name("tens")
      .count()
      .forEach([](auto) {});
  Capture errors{stderr};
  env.execute();
  CHECK(contains(errors.text(), "tens dropped 1 record that came too late"));
}

TEST_CASE("a wrong window is refused with the operator's name") {
  const auto plan = [](auto shape, auto change, bool timed = true) {
    Environment env;
    const auto numbers = env.from(Numbers{}).name("numbers");
    change((timed ? numbers.eventTime(at, osprey::ascending()) : numbers).windowAll(shape))
        .count()
        .name("w")
        .print();
    return env.explain();
  };
  const auto same = [](auto windowed) { return windowed; };
  const auto tens = osprey::tumbling(10ms);
  CHECK_REFUSED(plan(osprey::tumbling(0s), same),
                "w: the window's size is 0s, and must be above zero");
  CHECK_REFUSED(plan(osprey::sliding(1s, -1s), same), "w: the window's slide is -1s");
  CHECK_REFUSED(plan(osprey::sliding(1h, 1ns), same), "may be at most 1000000 times");
  CHECK_REFUSED(plan(osprey::sessions(0s), same), "w: the gap between sessions is 0s");
  CHECK_REFUSED(plan(osprey::countWindow(0), same), "w: the count window has size 0");
  CHECK_REFUSED(plan(tens, [](const auto& w) { return w.allowedLateness(-1s); }),
                "w: the allowed lateness is -1s");
  CHECK_REFUSED(plan(tens,
                     [](const auto& w) {
                       return w.trigger(osprey::atWatermark().early(osprey::everyCount(0)));
                     }),
                "w: everyCount");
  CHECK_REFUSED(plan(tens, same, false),
                "w needs event time, but the records from numbers have none: call eventTime");

  Environment env;
  env.from(Numbers{}).eventTime(at, osprey::ascending()).windowAll(tens).dropped().print();
  CHECK_REFUSED(env.explain(), "the window has no count");
}

TEST_CASE("an aggregation of retracting panes is refused until a step subtracts them") {
  const auto total = [](bool subtracts) {
    Environment env;
    const auto changes = env.from(Numbers{1, 2, 3})
                             .eventTime(at, osprey::ascending())
                             .windowAll(osprey::tumbling(10ms))
                             .trigger(osprey::atWatermark().early(osprey::everyCount(1)))
                             .accumulation(Accumulation::Retracting)
                             .name("running")
                             .count()
                             .map([](const auto& pane) {
                               return static_cast<Ms>(pane.value) * (pane.retraction ? -1 : 1);
                             });
    if (subtracts) changes.handlesRetractions();
    const auto sum = changes.aggregateAll(osprey::sum()).name("total").collect();
    env.execute();
    return sum.get().at(0).value;
  };
  CHECK_REFUSED(total(false),
                "total would count the retractions from running as new values. To aggregate its "
                "panes again, make them a changelog");
  CHECK(total(true) == 3);
}

}  // namespace windows_test
