// One attempt to run a job, from the start of its tasks to their end or to the loss of a worker.
#pragma once

#include "checkpoint_coordinator.hpp"
#include "control/taps.hpp"
#include "local_task_group.hpp"
#include "workers/worker_pool.hpp"

namespace osprey::detail {

/// Only the supervisor thread may call it. The destructor ends all its tasks and workers.
class Attempt {
 public:
  /// The objects that are shared by all attempts of a job.
  struct SharedState {
    SupervisorInbox& supervisorInbox;
    JobHistory& jobHistory;
    Taps& taps;
  };

  /// `store` is null without checkpoints. The arguments must outlive it.
  Attempt(Deployment& deployment, SharedState shared, CheckpointStore* store,
          CheckpointLog& checkpointLog, Start start);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  /// Runs the tasks to their end. Calls `onStarted` once they have stored their first checkpoint,
  /// before which they read nothing. Throws `WorkerLost`, or the job's failure.
  void run(const std::function<void()>& onStarted);

 private:
  void begin();
  void handleEvent(TaskEvent event);
  std::optional<Duration> tick();
  void sendChanges();

  const JobSpec* job_;
  SupervisorInbox* supervisorInbox_;
  JobHistory* jobHistory_;
  JobStates states_;
  std::shared_ptr<RunFolder> migratedState_;  // kept until the tasks have read it
  std::size_t unready_;                       // workers that have not reported their plan yet
  std::size_t running_;                       // task groups that have not ended yet
  std::uint64_t changesSent_ = 0;
  bool endSent_ = false;
  std::optional<CheckpointCoordinator> coordinator_;
  std::unique_ptr<LocalTaskGroup> taskGroup_;
  std::unique_ptr<WorkerPool> pool_;
};

}  // namespace osprey::detail
