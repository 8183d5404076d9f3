// Takes a job's checkpoints. It sends a barrier to the spouts, collects each task's state, writes
// the checkpoint, and sends the completion. Only one checkpoint is in progress at a time.
#pragma once

#include "checkpoint/protocol.hpp"
#include "control/engine.hpp"
#include "control/job_history.hpp"
#include "control/supervisor_inbox.hpp"

namespace osprey::detail {

/// The results of one run's checkpoints, across restarts.
struct CheckpointLog {
  std::atomic<std::uint64_t> checkpoints = 0;
  std::atomic<bool> suspended = false;

  // Only the supervisor thread may use the rest.
  /// The last attempt ended with input left to read.
  bool halted = false;
  /// The tasks' counts at the latest checkpoint, without their state.
  std::vector<TaskSnapshot> counts;
};

/// Only the supervisor thread may call it. Its calls throw `Error` if a checkpoint cannot be
/// written.
class CheckpointCoordinator {
 public:
  using Send = std::function<void(const Control&)>;

  /// The references must outlive it. `send` gives a message to every spout.
  CheckpointCoordinator(const JobSpec& job, CheckpointStore& store,
                        SupervisorInbox& supervisorInbox, JobHistory& jobHistory,
                        CheckpointLog& checkpointLog, const Start& start, Send send);

  /// Starts a checkpoint if one is due. Returns the time until it must be called again.
  std::optional<Duration> tick();
  void handleEvent(TaskEvent event);
  [[nodiscard]] bool hasCompletedOne() const { return due_ != Steady::time_point{}; }
  /// Call it when every task has ended, and so has committed.
  void finish();

 private:
  using Steady = std::chrono::steady_clock;

  struct PendingCheckpoint {
    Control barrier;
    Checkpoint checkpoint;
    Steady::time_point began;
    std::size_t savepoints;
    std::size_t awaited;
    std::vector<TaskSnapshot> snapshots{};
    bool warned = false;
  };

  void complete(PendingCheckpoint pending);
  void answer(SupervisorInbox::Request request, const Checkpoint& checkpoint) const;
  void warnOfSlowCheckpoint(const PendingCheckpoint& pending) const;

  const JobSpec* job_;
  CheckpointStore* store_;
  SupervisorInbox* supervisorInbox_;
  JobHistory* jobHistory_;
  CheckpointLog* checkpointLog_;
  Send send_;
  CheckpointProtocol protocol_;
  bool closed_ = false;
  Steady::time_point due_{};
  std::optional<PendingCheckpoint> pending_;
};

}  // namespace osprey::detail
