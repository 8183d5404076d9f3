// The tasks of a job that one process runs: a thread for each, started and ended together.
#pragma once

#include "state/state_backend.hpp"
#include "tasks/flush_timer.hpp"
#include "tasks/job_spec.hpp"
#include "tasks/shared_counters.hpp"
#include "tasks/spout_task.hpp"

namespace osprey::detail {

/// An engine derives from this class to create the tasks and the channels between them. Thread-safe
/// once it has started.
class TaskGroup : public JobState {
 public:
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  virtual ~TaskGroup() = default;

  /// `states` has an entry for each component of each of its tasks. An engine that stores state
  /// itself gives the `scratch` folder in which it has put their runs.
  void start(std::vector<TaskSnapshot> states, std::shared_ptr<RunFolder> scratch = {});
  /// Has each spout's task forward a barrier or a completion.
  void sendToSpouts(const Control& message);
  /// Asks the spouts to stop. Only the mode of the first call is used.
  void end(StopMode stopMode);
  /// Marks the job as failed and wakes every task, so that each unwinds.
  void abandon() noexcept;
  /// Waits for the tasks' threads, and removes their state from disk. Only the thread that owns the
  /// group may call it.
  void join();
  /// The first failure, with its cause nested in it.
  [[nodiscard]] std::exception_ptr failure() const;

  // These are for the group's tasks.
  [[nodiscard]] const JobSpec& spec() const { return *job_; }
  [[nodiscard]] SharedCounters& sharedCounters() const { return *sharedCounters_; }
  /// How out of date the watermarks of other tasks in the shared counters may be.
  [[nodiscard]] Duration counterLag() const { return counterLag_; }
  [[nodiscard]] FlushTimer& flushTimer() const { return *flushTimer_; }
  [[nodiscard]] StateBackend& stateBackend() const { return *stateBackend_; }
  /// The time of day, from a clock that is never set back.
  [[nodiscard]] Timestamp now() const;
  [[nodiscard]] std::optional<StopMode> stopMode() const;
  void reportEvent(TaskEvent event) const { reportEvent_(std::move(event)); }
  void fail(const TaskContext& where, const std::exception_ptr& cause) noexcept;

  [[nodiscard]] bool stopping() const override { return stopping_; }
  [[nodiscard]] bool failed() const override { return failed_; }
  void stop() override;
  void requestCheckpoint() override { reportEvent({TaskEvent::Kind::CheckpointRequested}); }
  [[nodiscard]] Guarantee guarantee() const override {
    return job_->settings.checkpoint.effectiveGuarantee();
  }
  Disk& disk() override { return *job_->disk; }
  KeptConnections* keptConnections() override { return job_->keptConnections.get(); }

 protected:
  using Address = std::pair<std::size_t, std::size_t>;  // a stage, and one of its tasks

  /// `job` and `sharedCounters` must outlive the group. `reportEvent` must be thread-safe.
  TaskGroup(const JobSpec& job, SharedCounters& sharedCounters,
            std::function<void(TaskEvent)> reportEvent, Duration counterLag = {});

  Task& addTask(Address address, std::unique_ptr<Task> task);
  /// Null if the task is not in this group.
  [[nodiscard]] Task* find(Address address) const;
  /// Ends the tasks and destroys them. A derived class must call it before it destroys anything
  /// that they use.
  void destroyTasks();
  [[noreturn]] static void throwCannotStart(const Topology& topology, const std::exception& error);

 private:
  /// Makes each wait for input or for room throw `Abandoned`.
  virtual void release() noexcept = 0;
  void interrupt() noexcept;
  [[nodiscard]] StateBackend::Options stateOptions(std::shared_ptr<RunFolder> scratch) const;

  const JobSpec* job_;
  SharedCounters* sharedCounters_;
  std::function<void(TaskEvent)> reportEvent_;
  Duration counterLag_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Timestamp startedAt_ = std::chrono::system_clock::now();

  std::map<Address, std::unique_ptr<Task>> tasks_;
  std::vector<SpoutTask*> spouts_;
  std::unique_ptr<FlushTimer> flushTimer_;
  std::unique_ptr<StateBackend> stateBackend_;

  std::atomic<bool> stopping_ = false;
  std::atomic<bool> failed_ = false;
  std::atomic<std::size_t> running_ = 0;
  mutable std::mutex mutex_;  // guards the next two
  std::optional<StopMode> stopMode_;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;
};

/// The event that reports the exception that is being handled.
TaskEvent failureEvent();

}  // namespace osprey::detail
