// Keeps sources close in event time. If one ran far ahead, the windows that it opened would pile up
// until the others came to close them.
#pragma once

#include <atomic>
#include <deque>
#include <optional>
#include <osprey/runtime/pulse.hpp>
#include <osprey/runtime/time.hpp>
#include <vector>

namespace osprey::detail {

/// One source task's place among those whose streams meet. A lead is measured in records, since
/// that is what takes memory, and since no span of time suits both ticks and daily logs.
class alignas(cacheLine) Aligner {
 public:
  /// Call it before any task runs. `other` must live until all have ended.
  void watch(const Aligner& other) { others_.push_back(&other); }

  /// Notes the task's watermark and count of records. Gives how many of those it has read since it
  /// passed the slowest of the others.
  std::uint64_t lead(std::optional<Timestamp> watermark, std::uint64_t records);
  /// The task has nothing to read, for now or for good, so nobody should wait for it.
  void standAside() { shown_ = Timestamp::max(); }

 private:
  struct Sample {
    Timestamp watermark;
    std::uint64_t records;
  };

  std::atomic<Timestamp> shown_ = Timestamp::min();
  std::vector<const Aligner*> others_;
  std::deque<Sample> ahead_;  // when the task reached each watermark that the slowest has not
};

}  // namespace osprey::detail
