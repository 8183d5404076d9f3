// The side of `--take-over` that the new process runs.
#pragma once

#include "control/serving/job_client.hpp"
#include "tasks/job_spec.hpp"

namespace osprey::detail {

/// While it lives, the old job has no tasks, and has released its checkpoint folder. That job goes
/// on if this is destroyed, or its process dies, before `confirm`.
class TakeOver {
 public:
  /// Returns once the job `job.takesOver` has paused. Throws `Error` if `job` cannot replace it.
  explicit TakeOver(const JobSpec& job);

  /// Returns false if the old job's process has ended, so that only this one can go on.
  bool oldJobWaits();
  /// Tells the old job that this one has stored a checkpoint, so that it ends.
  void confirm();
  /// Waits a short while for the old job to end, and so to free its dashboard's port.
  void awaitEnd();

 private:
  Connection connection_;
};

}  // namespace osprey::detail
