// What a job has done.
#pragma once

#include <cstdint>
#include <osprey/runtime/time.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace osprey {

/// Summed over the operator's tasks, for this run. What a restart has rolled back is not counted.
struct OperatorReport {
  std::string name;
  std::size_t parallelism = 0;
  std::uint64_t recordsIn = 0;
  std::uint64_t recordsOut = 0;
  /// A source's bad records, those too late for a window or a join, and those past `maxJump`.
  std::uint64_t recordsDropped = 0;
};

struct RunReport {
  /// In the order in which the program added them.
  std::vector<OperatorReport> operators;
  Duration elapsed{};
  /// Whether the job was told to stop before it had ended.
  bool stopped = false;
  /// Whether it ended with a checkpoint that it can go on from.
  bool suspended = false;
  /// Whether nothing was run, since the checkpoint folder says that the job has finished.
  bool alreadyFinished = false;
  /// The checkpoint or savepoint that this run began with, if any.
  std::string resumedFrom{};
  /// How many this run has completed.
  std::uint64_t checkpoints = 0;
  /// How often this run has replaced its workers.
  std::uint64_t restarts = 0;
  /// These are also written to stderr.
  std::vector<std::string> warnings;

  /// Throws `Error` if no operator has this name.
  [[nodiscard]] const OperatorReport& at(std::string_view name) const;
};

}  // namespace osprey
