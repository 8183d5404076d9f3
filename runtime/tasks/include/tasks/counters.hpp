// The live counters of one component in one task.
#pragma once

#include <osprey/detail/core/batch.hpp>
#include <osprey/detail/core/busy_time_tracker.hpp>
#include <osprey/detail/core/flush_flag.hpp>

namespace osprey::detail {

/// How many more records and bytes a component's tasks should sample for taps. All its tasks share
/// one quota.
struct alignas(cacheLine) SampleQuota {
  std::atomic<std::int64_t> records = 0;
  std::atomic<std::int64_t> bytes = 0;
};

/// Any process may read these counters. Only the task's thread writes them, except for the last
/// two.
struct alignas(cacheLine) Counters {
  std::atomic<std::uint64_t> in = 0;
  /// The records of `in` that the operator has not started on. `in` counts a whole batch when it
  /// arrives.
  std::atomic<std::size_t> rowsLeft = 0;
  std::atomic<std::uint64_t> out = 0;
  std::atomic<std::uint64_t> dropped = 0;
  /// The records of `dropped` that were bad records.
  std::atomic<std::uint64_t> bad = 0;
  /// The records of `out` that went to an output with no consumer.
  std::atomic<std::uint64_t> unread = 0;
  /// The records of `out` that went to the side output.
  std::atomic<std::uint64_t> sideOutput = 0;

  Stopwatch busy;
  // These two measure the whole thread, so only the first component of a stage has them.
  Stopwatch idle;
  Stopwatch blocked;

  /// The input watermark, or the output watermark if the component generates watermarks.
  std::atomic<Timestamp> watermark = Timestamp::min();
  /// The component is idle or has ended, so it does not hold the watermark back.
  std::atomic<bool> idleOrEnded = false;
  /// The bolt's own code holds `watermark` below its input watermark.
  std::atomic<bool> holdsWatermark = false;
  /// The component has read the broadcasts that come before its records.
  std::atomic<bool> broadcastRead = false;
  /// The component is asynchronous, and has so many records waiting that its sources must pause.
  std::atomic<bool> hasBacklog = false;
  /// The spout was stopped before the end of its input.
  std::atomic<bool> interrupted = false;
  /// The split that is furthest behind, if the component generates watermarks from several splits.
  std::atomic<SplitId> slowestSplit = noSplit;
  /// The size of the component's state at the latest barrier.
  std::atomic<std::uint64_t> stateBytes = 0;
  // The `StateUsage` of its keyed state.
  std::atomic<std::uint64_t> stateKeys = 0;
  std::atomic<std::uint64_t> stateMemoryBytes = 0;
  std::atomic<std::uint64_t> stateDiskBytes = 0;

  /// How many records other tasks have sent to this one. The senders write it.
  alignas(cacheLine) std::atomic<std::uint64_t> arrived = 0;
  /// Only the quota in the component's first task is used.
  SampleQuota sampleQuota;
};

/// The places to which a step writes its counts and metrics.
struct StepCounters {
  Counters* counters;
  SampleQuota* sampleQuota = &counters->sampleQuota;
  MetricCell* cells = nullptr;
};

}  // namespace osprey::detail
