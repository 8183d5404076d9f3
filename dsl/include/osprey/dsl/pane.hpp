// The records that windows and joins give.
#pragma once

#include <compare>
#include <iosfwd>
#include <osprey/core/time.hpp>
#include <osprey/dsl/enum_names.hpp>
#include <osprey/dsl/results.hpp>

namespace osprey {

/// The span of time from `start` up to, but not including, `end`.
struct TimeWindow {
  Timestamp start;
  Timestamp end;
  auto operator<=>(const TimeWindow&) const = default;
};
OSPREY_FIELDS(TimeWindow, start, end);

/// Whether a pane came before, as or after the watermark reached the end of its window.
enum class Timing : std::uint8_t { Early, OnTime, Late };

constexpr auto ospreyNames(std::type_identity<Timing> /*type*/) {
  return std::to_array<detail::NamedValue<Timing>>(
      {{"early", Timing::Early}, {"on-time", Timing::OnTime}, {"late", Timing::Late}});
}

/// Writes `early`, `on-time` or `late`.
std::ostream& operator<<(std::ostream& stream, Timing timing);

/// How the panes of one window relate to each other.
enum class Accumulation : std::uint8_t {
  Accumulating,  ///< Each pane covers all the records so far.
  Discarding,    ///< Each pane covers only the records since the last pane.
  Retracting,    ///< As `Accumulating`, but the panes that it replaces are retracted first.
};

/// One result for one key and window.
template <class K, class R>
struct Pane {
  K key;
  TimeWindow window;
  R value;
  Timing timing = Timing::OnTime;
  /// True if this withdraws an earlier pane that had the same key, window and value.
  bool retraction = false;
  auto operator<=>(const Pane&) const = default;
};

/// What tells one pane's result from another's: its key and its window.
template <class K>
struct PaneKey {
  K key;
  TimeWindow window;
  auto operator<=>(const PaneKey&) const = default;
};

/// One pair of records from a join. In an outer join, a side that can be missing is a
/// `std::optional`.
template <class K, class Left, class Right>
struct Joined {
  K key;
  Left left;
  Right right;
  auto operator<=>(const Joined&) const = default;
};

template <class K, class R>
constexpr auto ospreyFields(std::type_identity<Pane<K, R>> /*type*/) {
  using Self = Pane<K, R>;
  return OSPREY_DETAIL_FIELDS(Self, key, window, value, timing, retraction);
}

template <class K>
constexpr auto ospreyFields(std::type_identity<PaneKey<K>> /*type*/) {
  return OSPREY_DETAIL_FIELDS(PaneKey<K>, key, window);
}

template <class K, class Left, class Right>
constexpr auto ospreyFields(std::type_identity<Joined<K, Left, Right>> /*type*/) {
  using Self = Joined<K, Left, Right>;
  return OSPREY_DETAIL_FIELDS(Self, key, left, right);
}

}  // namespace osprey
