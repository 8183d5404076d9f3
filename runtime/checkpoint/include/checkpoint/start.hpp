// Decides where a run begins: at the start of its input, at a checkpoint, or at a savepoint.
#pragma once

#include "checkpoint/checkpoint_store.hpp"
#include "checkpoint/restore.hpp"

namespace osprey::detail {

struct Start {
  /// The job has already finished, so nothing is to be run.
  bool finished = false;
  JobStates states{};
  /// The file that the states are from, unless the job has read nothing yet.
  std::string path{};
  /// The `Checkpoint::origin` for the checkpoints of this run.
  std::uint64_t origin = 0;
  bool hasReadNothing = false;
  /// It must live until the tasks have restored their state.
  std::shared_ptr<RunFolder> scratch{};
};

/// Restores the job from a checkpoint, or starts it fresh if there is none. `isSavepoint` says that
/// the user has chosen the checkpoint. Throws `Error` if it does not fit the program.
Start startFrom(const RestoreContext& job, std::optional<Checkpoint> checkpoint, bool isSavepoint);

/// `store` is null without checkpoints. Throws `Error` if the job cannot begin.
Start findStart(const RestoreContext& job, const CheckpointStore* store);

}  // namespace osprey::detail
