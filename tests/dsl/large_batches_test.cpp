// The paths that only large batches take, each against a plain model.
#include <map>
#include <osprey/osprey.hpp>
#include <random>

#include "support/checks.hpp"

namespace large_batches_test {

using osprey::Environment;
using osprey::Timestamp;

struct Reading {
  int sensor;
  int second;
  int value;
};

/// Mostly in order, with a few that are up to a minute behind.
std::vector<Reading> readings(unsigned seed) {
  std::mt19937 random{seed};
  std::vector<Reading> all;
  for (int index = 0; index < 30'000; ++index) {
    const int behind = random() % 700 == 0 ? static_cast<int>(random() % 60) : 0;
    all.push_back({static_cast<int>(random() % 20), (index / 300) - behind, index});
  }
  return all;
}

TEST_CASE("maps, a shuffle and a combiner keep every record's time and lateness") {
  for (unsigned seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    std::map<std::pair<int, Timestamp>, std::int64_t> expected;
    std::vector<int> late;
    Timestamp watermark = Timestamp::min();
    for (const Reading& reading : readings(seed)) {
      const Timestamp time{1s * reading.second};
      const Timestamp start = floor<std::chrono::duration<int, std::ratio<20>>>(time);
      const int value = 2 * (reading.value + 1);
      start + 20s <= watermark ? late.push_back(value)
                               : void(expected[{reading.sensor, start}] += value);
      watermark = std::max(watermark, time - 2s);
    }
    REQUIRE(!late.empty());

    Environment env{osprey::Config{}.set("osprey.preaggregation", seed % 2 == 0)};
    const auto windowed =
        env.from(readings(seed))
            .eventTime([](const Reading& each) { return Timestamp{1s * each.second}; },
                       osprey::outOfOrder(2s))
            .map([](Reading each) { return Reading{each.sensor, each.second, each.value + 1}; })
            .map([](const Reading& each) { return Reading{each.sensor, 0, 2 * each.value}; })
            .groupByKey(&Reading::sensor)
            .window(osprey::tumbling(20s));
    const auto sums = windowed.aggregate(osprey::sum(&Reading::value)).parallelism(3).collect();
    const auto dropped = windowed.dropped().map(&Reading::value).collect();
    env.execute();
    decltype(expected) found;
    for (const auto& pane : sums.get()) found[{pane.key, pane.window.start}] = pane.value;
    CHECK(found == expected);
    CHECK(test::sorted(dropped.get()) == late);
  }
}

TEST_CASE("a step that shares a batch leaves it whole for the next") {
  using Either = std::variant<int, std::string>;
  const std::string text(100, 'x');
  Environment env;
  const auto all = env.generate(
      5000, [&](std::uint64_t index) { return index % 2 == 0 ? Either{text} : Either{1}; });
  const auto first = all.ofType<std::string>().collect();
  const auto second = all.filter([](const Either& each) { return each.index() == 1; }).collect();
  const auto last = all.ofType<std::string>().collect();
  env.execute();
  CHECK(first.get() == std::vector(2500, text));
  CHECK(std::ranges::count(second.get(), Either{text}) == 2500);
  CHECK(last.get() == first.get());
}

TEST_CASE("a filter that waits for the order of time takes no records from the next step") {
  Environment env;
  const auto all =
      env.from(std::vector{1, 2, 3})
          .eventTime([](int second) { return Timestamp{1s * second}; }, osprey::ascending());
  const auto ordered = all.groupByKey(std::identity{})
                           .inTimeOrder()
                           .filter([](int second) { return second > 1; })
                           .collect();
  const auto last = all.collect();
  env.execute();
  CHECK(ordered.get() == std::vector{2, 3});
  CHECK(last.get() == std::vector{1, 2, 3});
}

TEST_CASE("a global window has a combiner unless its pane needs the time of its records") {
  for (const bool isTimed : {false, true}) {
    Environment env{test::withParallelism(2)};
    auto numbers = env.generate(9000, std::identity{});
    if (isTimed) numbers = numbers.eventTime([](std::uint64_t /*index*/) { return Timestamp{}; });
    const auto counts = numbers.groupByKey([](std::uint64_t index) { return index % 3; })
                            .window(osprey::globalWindow())
                            .count()
                            .map(&osprey::Pane<std::uint64_t, std::uint64_t>::value)
                            .collect();
    CHECK(test::contains(env.explain(), "CombineProducer") == !isTimed);
    env.execute();
    CHECK(counts.get() == std::vector<std::uint64_t>(3, 3000));
  }
}

}  // namespace large_batches_test
