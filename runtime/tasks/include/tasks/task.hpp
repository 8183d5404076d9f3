// A task is one thread of a job. It gives its stage input, from a spout or from other tasks, until
// the job ends.
#pragma once

#include <map>
#include <thread>

#include "tasks/input_gate.hpp"
#include "tasks/messages.hpp"

namespace osprey::detail {

class TaskGroup;

/// The sending end of an ordered channel from one task to another, along one link.
class OutputChannel {
 public:
  virtual ~OutputChannel() = default;
  /// Waits for room, and may swap `batch` for an empty one.
  virtual void send(Batch& batch) = 0;
  virtual void send(const Control& message) = 0;
};

/// Only the task's own thread may call it, unless a comment says otherwise.
class Task : public StageHost {
 public:
  /// The task group must outlive the task.
  Task(TaskGroup& taskGroup, std::size_t stage, std::size_t index);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// `channel` leads to task `target` at the far end of `link`. Call it before any task runs.
  void connect(std::size_t link, std::size_t target, OutputChannel& channel);

  /// Runs the task to its end. `states` is in the stage's order. Reports a failure to the task
  /// group.
  void run(std::vector<TaskState> states) noexcept;

  FlushFlag& flushFlag() final { return flushFlag_; }
  /// Any thread may signal it, so that the task sees a stop, a failure or the result of a call.
  Wakeup& wakeup() final { return wakeup_; }
  /// Whether the task has called `throwIfJobFailed` since the last call, which shows that it is not
  /// stuck. Thread-safe.
  bool takeHeartbeat() { return heartbeat_.exchange(false); }

 protected:
  /// Ends the task's wait for input. Thread-safe.
  virtual void interruptInput() noexcept = 0;
  /// The task's main loop. Returns after the end of input or, with checkpoints, after the last
  /// completion.
  virtual void processInput(Stage& stage) = 0;

  /// Gives a barrier or a completion to the stage. For a barrier, reports the saved state once that
  /// is written, which is usually after this has returned.
  void forwardCheckpointMessage(Stage& stage, const Control& message);
  /// Whether the completion of the job's last checkpoint has passed.
  [[nodiscard]] bool closed() const { return closed_; }
  /// Fires the stage's timers that are due, and returns the time until the next one.
  std::optional<Duration> tick(Stage& stage) const;
  /// Throws `Abandoned` if the job has failed. Also records a heartbeat for `takeHeartbeat`.
  void throwIfJobFailed();

  [[nodiscard]] TaskGroup& taskGroup() const { return *taskGroup_; }
  /// The index of the stage's first component.
  [[nodiscard]] std::size_t head() const;
  StepCounters stepCounters(std::size_t component) final;
  void rearm() final;
  [[nodiscard]] Timestamp now() const final;

  /// Calls `sleep` and returns its result. The time counts as waiting for input, unless the task
  /// really waits for the calls of an operator that has a backlog.
  template <class Sleep>
  auto whileIdle(const Stage& stage, Sleep sleep) {
    if (const std::optional<TimeAccount> account = stage.accountOfBacklog()) {
      const BusyTimeTracker::TimeScope busy{BusyTimeTracker::ofThisThread(), *account};
      return sleep();
    }
    const BusyTimeTracker::TimeScope idle = BusyTimeTracker::idle();
    const Timestamp asleep = now();
    auto result = sleep();
    waited_ += now() - asleep;
    return result;
  }

  /// Returns the result of `take(timeout)`. If the job spins, it calls `take` with no time to wait,
  /// until that gives something or the time is up. It may then return nothing sooner.
  template <class Take>
  auto waitFor(std::optional<Duration> timeout, Take take) {
    if (!spins_) return take(timeout);
    const auto end =
        std::chrono::steady_clock::now() + std::min(timeout.value_or(longestSpin), longestSpin);
    while (true) {
      auto result = take(Duration::zero());
      throwIfJobFailed();
      if (result || std::chrono::steady_clock::now() >= end) return result;
      std::this_thread::yield();  // costs little, and lets a job with too few cores go on
    }
  }
  [[nodiscard]] bool spins() const { return spins_; }

  // These are for a task that receives from other tasks.
  /// Returns the result of `take(timeout)`, which may be empty. Flushes the stage before it waits.
  template <class Take>
  auto nextInput(Stage& stage, Take take) {
    tick(stage);
    auto input = take(Duration::zero());
    if (input) return input;
    stage.flush();
    const std::optional<Duration> untilTick = tick(stage);
    input = whileIdle(stage, [&] { return waitFor(letInputGather(untilTick), take); });
    if (input) rearm();  // no record is buffered, so a flag that was set during the sleep is stale
    return input;
  }
  /// Gives a sender's control message to the gate. Once all senders have ended, gives the end of
  /// input to the stage.
  void acceptControl(Stage& stage, InputGate& gate, std::size_t sender, const Control& message);
  [[nodiscard]] bool isDone(const InputGate& gate) const;

 private:
  /// A `take` that does not wait cannot tell a wake-up from no input, so spinning ends this often.
  static constexpr Duration longestSpin = std::chrono::microseconds{100};

  /// With many more tasks than cores, sleeps briefly, so that its senders need not wake it for each
  /// message. Returns what is left of `timeout`.
  [[nodiscard]] std::optional<Duration> letInputGather(std::optional<Duration> timeout) const;
  void send(std::size_t link, std::size_t target, Batch& batch) final;
  void send(std::size_t link, std::size_t target, const Control& message) final;
  void reportSample(std::size_t component, std::string_view record) final;
  void nameSplit(std::size_t component, SplitId split, std::string_view name) final;
  bool watermarksDue() final;
  JobState& job() final;
  StateBackend& stateBackend() final;
  void reportState(std::vector<PendingState> states, TaskEvent event) noexcept;
  void fail(const TaskContext& where, std::exception_ptr cause) noexcept final;
  [[nodiscard]] Duration waited() const final { return waited_; }

  FlushFlag flushFlag_;
  Wakeup wakeup_{[this] { interruptInput(); }};
  TaskGroup* taskGroup_;
  std::size_t stage_;
  std::size_t index_;
  bool spins_;
  bool isOversubscribed_;
  Duration waited_{};
  std::chrono::steady_clock::time_point nextWatermarksAt_;
  bool closed_ = false;
  std::atomic<bool> heartbeat_ = false;
  std::map<std::pair<std::size_t, std::size_t>, OutputChannel*> channels_;  // by link and target
  std::jthread stateReporter_;  // waits until the state of a checkpoint is written
};

}  // namespace osprey::detail
