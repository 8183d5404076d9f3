// The properties that choose a window, for aggregates and joins.
#pragma once

#include "decoding.hpp"

namespace osprey::detail::builtin {

struct Windowing {
  std::optional<Duration> tumbling{};
  std::optional<Duration> sliding{};
  std::optional<Duration> slide{};
  std::optional<Duration> offset{};
  std::optional<Duration> sessions{};
  std::optional<std::string> calendar{};
  std::optional<std::string> timeZone{};

  template <class P>
  static void describeWindows(Description<P>& plugin) {
    plugin.property(&P::tumbling, "Windows of this size, end to end").atLeast(1ns);
    plugin.property(&P::sliding, "Windows of this size, one at each slide").atLeast(1ns);
    plugin.property(&P::slide, "With sliding, the step").atLeast(1ns);
    plugin.property(&P::offset, "With tumbling or sliding, when they start");
    plugin.property(&P::sessions, "Sessions, which end after this gap").atLeast(1ns);
    plugin.property(&P::calendar, "Windows between local midnights")
        .oneOf({"day", "week", "month", "year"});
    plugin.property(&P::timeZone, "With calendar, the zone, if it is not that of the input")
        .check([](const std::string& zone) { ValueFormat{.timeZone = zone}.check(); });
  }

  [[nodiscard]] bool isTimed() const { return tumbling || sliding || sessions || calendar; }

  /// Throws `UsageError` if the properties conflict. `hasCountWindow` counts as one more kind of
  /// window.
  void checkWindows(bool hasCountWindow) const {
    if (std::ranges::count(
            std::array{!!tumbling, !!sliding, !!sessions, !!calendar, hasCountWindow}, true) > 1)
      throw UsageError{"it has more than one kind of window"};
    if (sliding.has_value() != slide.has_value()) throw UsageError{"sliding and slide go together"};
    if (timeZone && !calendar) throw UsageError{"timeZone needs calendar"};
    if (offset && !tumbling && !sliding) throw UsageError{"offset needs tumbling or sliding"};
  }

  /// Calls `use(window)` with the chosen window, or with the global window if none was chosen.
  template <class Use>
  auto withWindow(const Records& input, Use use) const {
    if (calendar) {
      using enum Calendar;
      const Calendar unit = calendar == "day"     ? Day
                            : calendar == "week"  ? Week
                            : calendar == "month" ? Month
                                                  : Year;
      const ReadOptions defaults = optionsOfStep({}, {}, Access::port(input).config());
      return use(
          osprey::calendar(unit, timeZone.value_or(zoneOf(input, defaults).value_or("UTC"))));
    }
    const Duration start = offset.value_or(Duration{});
    // A tumbling window is a sliding one, so the two need only one operator.
    if (tumbling) return use(osprey::sliding(*tumbling, *tumbling, start));
    if (sliding) return use(osprey::sliding(*sliding, slide.value_or(*sliding), start));
    return sessions ? use(osprey::sessions(*sessions)) : use(globalWindow());
  }
};

}  // namespace osprey::detail::builtin
