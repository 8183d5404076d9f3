// How `eventTime` decides that no older record is still to come.
#pragma once

#include <concepts>
#include <optional>
#include <osprey/dsl/windows.hpp>

namespace osprey {

/// A type whose `onRecord(record, time)` returns a new watermark, or nothing. Each split of the
/// input has its own copy. It may also have `onIdle(Timestamp now)`, which returns the same type
/// and is called every 20 ms while the split is silent.
template <class G, class T>
concept WatermarkGenerator = requires(G& generator, const T& record, Timestamp time) {
  { generator.onRecord(record, time) } -> std::convertible_to<std::optional<Timestamp>>;
};

namespace detail {

struct FixedDelay {
  Duration delay;
  [[nodiscard]] Timestamp onRecord(const auto& /*record*/, Timestamp time) const {
    return minus(time, delay);
  }
};

struct WatermarkOptions {
  std::optional<Duration> idleAfter{};
  std::optional<Duration> advanceWhenIdle{};
  std::optional<Duration> maxJump{};
  std::int64_t acceptAfter = 1;
  /// False if the program gave no watermarks, and so has not agreed to lose late records.
  bool chosen = true;

  [[nodiscard]] std::string validationError() const;
};

struct Access;

}  // namespace detail

/// A `WatermarkGenerator` with its options, for `eventTime`. Each option returns a changed copy.
template <class G>
class Watermarks {
 public:
  /// The default for the second argument of `maxJump`.
  static constexpr std::int64_t defaultAcceptAfter = 16;

  /// Wraps your own generator, so that you can set options on it.
  explicit Watermarks(G generator, detail::WatermarkOptions options = {})
      : generator_(std::move(generator)), options_{options} {}

  /// An input that has been silent for this long no longer holds the watermark back. `silence` must
  /// be above zero.
  [[nodiscard]] Watermarks idleAfter(Duration silence) const {
    Watermarks changed = *this;
    changed.options_.idleAfter = silence;
    return changed;
  }

  /// Once an input has been silent for this long, it is idle, and its watermark moves on as fast as
  /// the clock. Only time in which the source has nothing to read counts as silence. `silence` must
  /// be above zero.
  [[nodiscard]] Watermarks advanceWhenIdle(Duration silence) const {
    Watermarks changed = *this;
    changed.options_.advanceWhenIdle = silence;
    return changed;
  }

  /// Sends a record to `diverted()` if it is more than `limit` ahead of the newest so far. Time may
  /// really have jumped, as it does overnight, so the last of `acceptAfter` such records in a row
  /// is accepted. `limit` must be above zero, and `acceptAfter` at least 2.
  [[nodiscard]] Watermarks maxJump(Duration limit,
                                   std::int64_t acceptAfter = defaultAcceptAfter) const {
    Watermarks changed = *this;
    changed.options_.maxJump = limit;
    changed.options_.acceptAfter = acceptAfter;
    return changed;
  }

 private:
  friend detail::Access;
  G generator_;
  detail::WatermarkOptions options_;
};

/// The type that `outOfOrder` and `ascending` return.
using LaggingWatermarks = Watermarks<detail::FixedDelay>;

/// The watermark is the newest time seen minus `delay`, which must not be negative. A record that
/// is further behind can be late.
[[nodiscard]] inline LaggingWatermarks outOfOrder(Duration delay) {
  return Watermarks{detail::FixedDelay{delay}};
}

/// The watermark is the newest time seen, so a record that is out of order can be late.
[[nodiscard]] inline LaggingWatermarks ascending() { return outOfOrder({}); }

namespace detail {

/// The watermarks of an `eventTime` that is given none. The pass `planWatermarks` decides what they
/// do.
inline LaggingWatermarks defaultWatermarks() { return LaggingWatermarks{{}, {.chosen = false}}; }

}  // namespace detail

}  // namespace osprey
