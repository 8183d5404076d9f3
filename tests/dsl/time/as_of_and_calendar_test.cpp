// `asOfJoin`, and windows of the calendar.
#include <random>

#include "script.hpp"

namespace as_of_and_calendar_test {

using namespace test;
using osprey::Environment;

TEST_CASE("asOfJoin gives the latest record at or before each, within the greatest age") {
  using Tick = std::pair<int, Ms>;
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    std::array<std::vector<Tick>, 2> sides;
    for (Ms index = 0; index < 400; ++index)
      sides.at(random() % 2).emplace_back(random() % 4, (index / 2) + (random() % 10));
    const Ms maxAge = seed % 2 == 0 ? seed : 1000;
    std::vector<std::pair<Tick, Ms>> expected;
    for (const Tick& left : sides[0]) {
      Ms latest = -1;
      for (const auto& [key, time] : sides[1]) {
        if (key == left.first && time <= left.second && time >= left.second - maxAge)
          latest = std::max(latest, time);
      }
      expected.emplace_back(left, latest);
    }

    Environment env{withParallelism(1 + (seed % 3)).set("osprey.batch.size", 1 + seed)};
    const auto keyed = [&](const std::vector<Tick>& ticks) {
      return env.from(ticks)
          .eventTime([](const Tick& tick) { return at(tick.second); }, osprey::outOfOrder(10ms))
          .groupByKey(&Tick::first);
    };
    const auto found =
        keyed(sides[0])
            .asOfJoin(keyed(sides[1]),
                      seed % 2 == 0 ? std::optional<osprey::Duration>{1ms * maxAge} : std::nullopt)
            .map([](const auto& pair) {
              return std::pair{pair.left, pair.right ? pair.right->second : -1};
            })
            .collect();
    env.execute();
    CHECK(sorted(found.get()) == sorted(expected));
  }
}

TEST_CASE("a calendar window goes from one local midnight to the next") {
  using enum osprey::Calendar;
  const auto check = [](osprey::Calendar unit, const char* zone, const char* time,
                        const char* start, std::chrono::hours length) {
    const osprey::TimeWindow window =
        osprey::calendar(unit, zone).assign(osprey::parseTimestamp(time))[0];
    CAPTURE(time);
    CHECK(window.start == osprey::parseTimestamp(start));
    CHECK(window.end - window.start == length);
  };
  check(Day, "Europe/Berlin", "2025-03-30T21:59:59Z", "2025-03-29T23:00:00Z", 23h);
  check(Day, "Europe/Berlin", "2025-10-25T22:00:00Z", "2025-10-25T22:00:00Z", 25h);
  check(Day, "America/Havana", "2025-03-09T12:00:00Z", "2025-03-09T05:00:00Z", 23h);  // no midnight
  check(Day, "America/Havana", "2025-11-02T05:30:00Z", "2025-11-02T04:00:00Z", 25h);  // two of them
  check(Week, "UTC", "2025-03-30T23:00:00Z", "2025-03-24T00:00:00Z", 7 * 24h);
  check(Week, "UTC", "2025-03-31T00:00:00Z", "2025-03-31T00:00:00Z", 7 * 24h);
  check(Month, "Asia/Kolkata", "2024-01-31T19:00:00Z", "2024-01-31T18:30:00Z", 29 * 24h);
  check(Year, "UTC", "1969-07-20T20:17:00Z", "1969-01-01T00:00:00Z", 365 * 24h);
  CHECK_REFUSED(osprey::calendar(Day, "Europe/Berln"), "did you mean 'Europe/Berlin'");
}

}  // namespace as_of_and_calendar_test
