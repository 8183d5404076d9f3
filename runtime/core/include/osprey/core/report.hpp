// What a job has done.
#pragma once

#include <cstdint>
#include <osprey/core/time.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace osprey {

/// The counts and times of one task of an operator, since the job began or was last rescaled.
struct TaskReport {
  std::uint64_t recordsIn = 0;
  std::uint64_t recordsOut = 0;
  std::uint64_t recordsDropped = 0;
  /// Records that other tasks have sent to this task, and that it has not started to process.
  std::uint64_t recordsQueued = 0;
  /// The time spent in the operator itself.
  Duration busy{};
  /// How long the task's thread has waited for input.
  Duration idle{};
  /// How long the task's thread has been blocked by back-pressure.
  Duration blocked{};
  /// The task's watermark, or `Timestamp::min()` if it has none.
  Timestamp watermark = Timestamp::min();
  /// The size of the task's state at the latest checkpoint.
  std::uint64_t stateBytes = 0;
  // Two of the causes of `recordsDropped`, as in `OperatorReport`.
  std::uint64_t recordsLate = 0;
  std::uint64_t recordsBad = 0;
  /// The keys in the task's keyed state now.
  std::uint64_t stateKeys = 0;
  /// About how much memory that state and its timers take.
  std::uint64_t stateMemoryBytes = 0;
  /// The size of the part that is on disk and not in memory.
  std::uint64_t stateDiskBytes = 0;
};

/// One of the program's own metrics, summed over all operators and tasks.
struct MetricReport {
  std::string name;
  /// For a histogram, the sum of its values.
  double value = 0;
  /// How often it has been updated.
  std::uint64_t count = 0;
};

/// One operator's counts in this run, summed over its tasks. Work that a restart has rolled back is
/// not counted.
struct OperatorReport {
  std::string name;
  std::size_t parallelism = 0;
  std::uint64_t recordsIn = 0;
  std::uint64_t recordsOut = 0;
  /// All records that were late, bad, or past `maxJump`.
  std::uint64_t recordsDropped = 0;
  std::vector<TaskReport> tasks{};
  /// Records that came too late for a window or a join.
  std::uint64_t recordsLate = 0;
  /// Input that a source, `parse` or `eventTime` could not make a record of.
  std::uint64_t recordsBad = 0;
};

/// What one run of a job has done, and how it ended.
struct RunReport {
  /// The operators, in the order in which the program added them.
  std::vector<OperatorReport> operators;
  /// How long the run took.
  Duration elapsed{};
  /// Whether the job was told to stop before it had ended.
  bool stopped = false;
  /// Whether it ended with a checkpoint that it can go on from.
  bool suspended = false;
  /// Whether nothing was run, since the checkpoint folder says that the job has finished.
  bool alreadyFinished = false;
  /// The checkpoint or savepoint that this run began with, if any.
  std::string resumedFrom{};
  /// How many checkpoints this run has completed.
  std::uint64_t checkpoints = 0;
  /// How often this run has replaced its workers.
  std::uint64_t restarts = 0;
  /// How often this run has changed its parallelism.
  std::uint64_t rescales = 0;
  /// The program's own metrics.
  std::vector<MetricReport> metrics{};
  /// The run's warnings, which are also written to stderr.
  std::vector<std::string> warnings;

  /// Returns the report of the operator with this name. Throws `Error` if there is none.
  [[nodiscard]] const OperatorReport& at(std::string_view name) const;
  /// Returns the report of the metric with this name. Throws `Error` if there is none.
  [[nodiscard]] const MetricReport& metric(std::string_view name) const;
};

}  // namespace osprey
