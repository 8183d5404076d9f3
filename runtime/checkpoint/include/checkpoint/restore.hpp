// Works out what each task of a job starts with.
#pragma once

#include <osprey/detail/core/settings.hpp>
#include <osprey/detail/core/topology.hpp>

#include "checkpoint/checkpoint.hpp"
#include "state/run_folder.hpp"

namespace osprey::detail {

/// By component, and then by task.
using JobStates = std::vector<std::vector<TaskState>>;

struct RestoreContext {
  const Topology& topology;
  const CheckpointSettings& settings;
  const Config& config;
  Disk& disk;
  /// Is called with a warning for each operator that does not get its state back.
  std::function<void(const std::string&)> warn;
  /// False if the engine gives each task its key groups later. The task must then migrate them.
  bool hasKeyedState = true;
  /// Where keyed state goes that must be migrated. The tasks read it from there. If this is null,
  /// it stays in memory.
  std::shared_ptr<RunFolder> scratch{};
};

/// Without a checkpoint, returns the states for a first run. If the job `hasCrashed`, each
/// at-most-once step starts with no state, and each such spout skips to the present. Throws
/// `Error`, naming the operator, if the checkpoint does not fit the program.
JobStates restore(const RestoreContext& job, std::optional<Checkpoint> checkpoint, bool hasCrashed);

/// Makes the checks of `restore` that change nothing, and so can be made while the checkpoint's job
/// runs. Returns the names of the operators that would get their state back.
std::set<std::string> checkFits(const RestoreContext& job, Checkpoint checkpoint);

/// Throws `Error` if a source of a finished job has other input now, or more.
void checkSourcesOfFinished(const RestoreContext& job, Checkpoint checkpoint);

/// The error for a job that has finished, but one of whose sources now has different input.
Error inputHasChanged(const CheckpointSettings& settings, std::string_view source,
                      std::string_view how);

}  // namespace osprey::detail
