// The part of `eventTime` that needs no record type. It tracks which splits are open or idle, the
// watermark of each, and their combined watermark.
#pragma once

#include <functional>
#include <list>
#include <osprey/detail/compiler/graph.hpp>
#include <osprey/detail/core/frontier.hpp>
#include <osprey/dsl/watermarks.hpp>

namespace osprey::detail {

/// How often the watermark of a silent stream is updated, if the clock can move it.
inline constexpr Duration idleCheckInterval = std::chrono::milliseconds{20};

class SplitWatermarks {
 public:
  struct Split {
    Timestamp watermark = Timestamp::min();
    Timestamp ceiling = Timestamp::min();  // the limit from the other splits, for one batch
    std::optional<Timestamp> newest{};
    std::int64_t jumps = 0;     // records in a row that exceeded `maxJump`
    std::int64_t farAhead = 0;  // records in a row that were after `horizon`
    /// A time after this is far ahead of both the clock and the split. It is set for each batch.
    Timestamp horizon = Timestamp::max();
    Duration lastSeen{};       // the task's total waiting time at the split's last batch
    Duration lastIdleCheck{};  // the same, or at the last call of `onIdle` if later
    Timestamp lastRead{};      // the clock at the split's last batch
    /// How long the sources have been caught up since the split's last batch. It is empty until
    /// they first say so, since that span may have begun before the batch.
    std::optional<Duration> silence{};
    bool idle = false;
    std::list<SplitId>::iterator activePosition{};  // in `active_`, unless it is idle

    /// Whether a record at this time may move the watermark. One wrong clock must not make all
    /// other records late.
    bool movesWatermark(Timestamp time) {
      constexpr std::int64_t acceptAfter = 16;
      farAhead = time > horizon ? farAhead + 1 : 0;
      return farAhead == 0 || farAhead >= acceptAfter;
    }

    /// Raises the split's watermark, and returns the watermark of the whole stream.
    Timestamp raise(Timestamp to) {
      watermark = std::max(watermark, to);
      return std::min(watermark, ceiling);
    }
  };

  SplitWatermarks(const Wiring& wiring, const WatermarkOptions& options, bool callsOnIdle);

  /// Call these before and after each batch of the split's records.
  Split& beginBatch(SplitId id);
  void endBatch(SplitId id);

  [[nodiscard]] SplitId slowest() const {
    return splits_.size() > 1 ? frontier_.slowest() : noSplit;
  }
  [[nodiscard]] bool diverts() const { return options_.maxJump.has_value(); }

  /// Whether a record at this time is to be diverted for `maxJump`.
  bool divertsJump(Split& split, Timestamp time) {
    if (!options_.maxJump) return false;
    const bool tooFar = split.newest && time > plus(*split.newest, *options_.maxJump);
    if (tooFar && ++split.jumps < options_.acceptAfter) return warnOfJump(), true;
    split.jumps = 0;
    if (time <= split.horizon || tooFar) split.newest = std::max(split.newest.value_or(time), time);
    return false;
  }

  /// Sends the watermark, if it was deferred until the end of the input.
  void finish();
  void control(const Control& message);
  [[nodiscard]] std::optional<Timestamp> deadline() const;
  void wake(const std::function<std::optional<Timestamp>(SplitId)>& onIdle);

  // A split's watermark is valid only while the same task reads it. After a rescale, all splits
  // start from the lowest watermark that the operator had sent.
  static void declare(StateSpec& spec);
  void save(TaskState& state) const;
  void restore(const TaskState& state);

 private:
  Split& open(SplitId id);
  void end(SplitId id);
  /// Marks splits as idle, starting with the one that has been silent longest, until
  /// `isSilent(split)` is false.
  void markIdle(const std::function<bool(const Split&)>& isSilent);
  /// Moves the watermarks of the splits that have been silent for longer than `limit`.
  void addSilence(Duration span, Duration limit);
  void warnOfJump();
  void publish();

  Wiring wiring_;
  WatermarkOptions options_;
  bool callsOnIdle_;
  std::map<SplitId, Split> splits_;
  std::list<SplitId> active_;  // those that are not idle, the longest silent first
  Frontier frontier_;
  bool deferred_ = wiring_.inputs.defersWatermark;
  bool warnsOfJump_ = wiring_.inputs.onDrop != OnDrop::Nothing;
  Timestamp simulatedNow_{};
  bool idle_ = false;  // as last announced
};

void describeEventTime(Node& node, const WatermarkOptions& options);

}  // namespace osprey::detail
