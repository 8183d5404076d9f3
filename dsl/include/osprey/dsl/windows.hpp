// The shapes of windows. docs/time.md has the rules.
#pragma once

#include <array>
#include <osprey/detail/dsl/any_range.hpp>
#include <osprey/dsl/calendar_periods.hpp>
#include <osprey/dsl/pane.hpp>
#include <vector>

namespace osprey {

/// A type whose `assign(time)` returns the `TimeWindow`s that a record at that time belongs to.
/// With `static constexpr bool merging = true`, the windows of a key merge when they overlap.
template <class W>
concept Window = requires(W& window, Timestamp time) {
  { window.assign(time) } -> detail::AnyRange;
  requires std::convertible_to<
      typename detail::RangeOf<std::remove_cvref_t<decltype(window.assign(time))>>::Value,
      TimeWindow>;
};

namespace detail {

/// A span of time whose records all belong to the same windows: those with the indices `first` to
/// `last`. In a gap between two windows, `first` is greater than `last`.
struct Slice {
  std::int64_t first = 0;
  std::int64_t last = 0;
  TimeWindow span{};
};

/// Windows of one size that start at even steps. Window 0 starts at the epoch plus the offset.
struct WindowGrid {
  Duration size;
  Duration slide;
  Duration offset;

  [[nodiscard]] TimeWindow window(std::int64_t index) const;
  /// The index of the first window that has not ended by `time`.
  [[nodiscard]] std::int64_t firstOpenAt(Timestamp time) const;
  [[nodiscard]] Slice sliceAt(Timestamp time) const;

  [[nodiscard]] std::vector<TimeWindow> assign(Timestamp time) const;
  [[nodiscard]] std::string validationError() const;
};

struct Tumbling : WindowGrid {
  [[nodiscard]] std::array<TimeWindow, 1> assign(Timestamp time) const {
    return {window(firstOpenAt(time))};
  }
};

struct Sliding : WindowGrid {};

struct Sessions {
  static constexpr bool merging = true;
  Duration gap;

  [[nodiscard]] std::array<TimeWindow, 1> assign(Timestamp time) const {
    return {TimeWindow{time, plus(time, gap)}};
  }
  [[nodiscard]] std::string validationError() const;
};

/// Each task has its own copy, which remembers the last window.
struct CalendarWindow {
  CalendarPeriods periods;
  mutable TimeWindow last{};

  [[nodiscard]] std::array<TimeWindow, 1> assign(Timestamp time) const {
    if (time < last.start || time >= last.end)
      std::tie(last.start, last.end) = periods.around(time);
    return {last};
  }
  [[nodiscard]] static std::string validationError() { return {}; }
};

inline constexpr TimeWindow allTime{Timestamp::min(), Timestamp::max()};

struct GlobalWindow {
  static std::array<TimeWindow, 1> assign(Timestamp /*time*/) { return {allTime}; }
};

/// It depends on the number of a key's records and not on their time, so it has no `assign`.
struct CountWindow {
  std::int64_t size;
  std::int64_t slide;

  [[nodiscard]] std::string validationError() const;
};

template <class W>
concept Merging = W::merging;

template <class W>
concept BuiltInWindow = std::derived_from<W, WindowGrid> || std::same_as<W, Sessions> ||
                        std::same_as<W, CalendarWindow> || std::same_as<W, GlobalWindow> ||
                        std::same_as<W, CountWindow>;

// For `StateSpec::settings`: what must stay the same for saved windows to keep their meaning.
std::string describeShape(const WindowGrid& grid);
std::string describeShape(CountWindow window);
inline std::string describeShape(const CalendarWindow& window) { return window.periods.describe(); }

template <class W>
  requires(!std::derived_from<W, WindowGrid>)
std::string describeShape(const W& /*window*/) {
  if (std::same_as<W, GlobalWindow>) return "a global window";
  return Merging<W> ? "windows that merge" : "windows that do not merge";
}

/// Returns an error message if `span` is less than `least`, or else an empty string. Each
/// `validationError()` does the same for its own settings.
std::string durationError(std::string_view what, Duration span, Duration least = Duration{1});

}  // namespace detail

/// The type that `tumbling` returns.
using TumblingWindow = detail::Tumbling;
/// The type that `sliding` returns.
using SlidingWindow = detail::Sliding;
/// The type that `sessions` returns.
using SessionWindow = detail::Sessions;
/// The type that `calendar` returns.
using detail::CalendarWindow;
/// The type that `countWindow` returns.
using detail::CountWindow;
/// The type that `globalWindow` returns.
using detail::GlobalWindow;

/// Windows of one size with no gap or overlap, aligned to the epoch plus `offset`. The stream needs
/// event time, and `size` must be above zero.
[[nodiscard]] inline TumblingWindow tumbling(Duration size, Duration offset = {}) {
  return {{size, size, offset}};
}

/// Windows of one size that start every `slide`, aligned to the epoch plus `offset`. The stream
/// needs event time. `size` and `slide` must be above zero, and `size` at most a million times
/// `slide`.
[[nodiscard]] inline SlidingWindow sliding(Duration size, Duration slide, Duration offset = {}) {
  return {{size, slide, offset}};
}

/// Windows that end when a key has had no record for `gap`. The stream needs event time, and `gap`
/// must be above zero.
[[nodiscard]] inline SessionWindow sessions(Duration gap) { return {gap}; }

/// Windows between the local midnights of a zone, such as `Europe/Berlin`, so a day may have 23 or
/// 25 hours. The stream needs event time. Throws `UsageError` if there is no such zone.
[[nodiscard]] inline CalendarWindow calendar(Calendar unit, const std::string& zone = "UTC") {
  return {{unit, zone}};
}

/// One window for all of a key's records, which ends with the input. It needs no event time.
[[nodiscard]] inline GlobalWindow globalWindow() { return {}; }

/// After every `slide` records of a key, gives a pane for the key's last `size` records. Both must
/// be above zero. It needs no event time.
[[nodiscard]] inline CountWindow countWindow(std::int64_t size, std::int64_t slide) {
  return {size, slide};
}

/// Gives a pane for every `size` records of a key, and one for the rest at the end of the input.
[[nodiscard]] inline CountWindow countWindow(std::int64_t size) { return {size, size}; }

}  // namespace osprey
