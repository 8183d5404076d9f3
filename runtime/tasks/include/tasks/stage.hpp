// The contract between a stage and an engine: batches and control messages in, the same out.
#pragma once

#include <exception>
#include <osprey/detail/core/topology.hpp>
#include <osprey/detail/core/wakeup.hpp>
#include <osprey/detail/state/state_store.hpp>

#include "tasks/counters.hpp"

namespace osprey::detail {

/// Thrown to unwind a task whose job has failed. It does not derive from `std::exception`, so that
/// a user's `catch` does not swallow the failure of a downstream operator.
struct Abandoned {};

/// What a stage needs from the engine that runs it.
class StageHost : public Clock {
 public:
  /// Sends the batch to task `target` at the far end of `link`. May block, and may swap the batch
  /// for an empty one.
  virtual void send(std::size_t link, std::size_t target, Batch& batch) = 0;
  virtual void send(std::size_t link, std::size_t target, const Control& message) = 0;

  virtual JobState& job() = 0;
  virtual StateBackend& stateBackend() = 0;
  virtual FlushFlag& flushFlag() = 0;
  virtual Wakeup& wakeup() = 0;
  /// Clears the flush flag and schedules it to be set again. Throws `Abandoned` if the job has
  /// failed.
  virtual void rearm() = 0;
  /// Whether a busy task should now also send watermarks to the targets for which it has no
  /// records. A true result starts the next interval.
  virtual bool watermarksDue() = 0;
  virtual StepCounters stepCounters(std::size_t component) = 0;
  /// Receives a record that was sampled for a tap, as text.
  virtual void reportSample(std::size_t /*component*/, std::string_view /*record*/) {}
  /// Receives the name of one of the spout's splits. An empty name means that the split has ended.
  virtual void nameSplit(std::size_t /*component*/, SplitId /*split*/, std::string_view /*name*/) {}
  /// Called when an operator has thrown. The stage then throws `Abandoned`.
  virtual void fail(const TaskContext& where, std::exception_ptr cause) noexcept = 0;

 protected:
  ~StageHost() = default;
};

/// An operator's state at a barrier. Its keyed state may still be on its way to disk.
struct PendingState {
  TaskState state;
  StateSnapshot keyed{};

  /// Waits until all is written. Any thread may call it. Throws `Error` if writing has failed.
  [[nodiscard]] TaskState await() && {
    if (keyed.awaitRuns) state.runs = keyed.awaitRuns();
    return std::move(state);
  }
};

class Step;

/// One task's chain of operators. It has no thread, socket or clock of its own. An engine calls it
/// from one thread, and through an `InputGate` if other tasks send to it.
class Stage final : private FlushFlag::Listener {
 public:
  /// The arguments must outlive the stage.
  Stage(const Topology& topology, std::size_t stage, std::size_t task, BatchLimits limits,
        const Config& config, StageHost& host);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  /// Closes the operators, and reports any failure to the host.
  ~Stage();

  /// Creates and opens the operators. `states` is empty, or has one state for each operator in the
  /// stage's order.
  void open(std::span<const TaskState> states = {});

  // These are for a stage that starts with a spout. `Operator` describes them.
  Poll poll();
  [[nodiscard]] int waitOn() const;
  bool stop();
  [[nodiscard]] std::optional<std::chrono::steady_clock::time_point> caughtUpAt() const;
  /// Whether the spout had already ended in the restored state. If so, do not poll it.
  [[nodiscard]] bool finished() const;

  void accept(Batch& batch, std::size_t input);
  /// Passes the message through each operator and out on each link, behind all earlier records.
  void accept(const Control& message);
  /// Call it when all finite broadcasts to the first operator have ended.
  void endBroadcast();
  /// Sends all buffered records. Call it with `All` before the task sleeps for long.
  void flush(Flush what = Flush::All);

  /// When `tick` next has something to do, by the host's clock.
  [[nodiscard]] std::optional<Timestamp> deadline() const;
  void tick();

  /// Whether any of its asynchronous operators has a call to start or to wait for.
  [[nodiscard]] bool hasCalls() const;
  /// The time account of an operator that has a backlog of calls, if one has.
  [[nodiscard]] std::optional<TimeAccount> accountOfBacklog() const;

  /// The minimum watermark of this stage's watermark generators that are not idle.
  [[nodiscard]] std::optional<Timestamp> watermark() const;

  /// Forwards the barrier, and returns each operator's state at the barrier, in the stage's order.
  /// No timer fires after the job's last barrier.
  [[nodiscard]] std::vector<PendingState> checkpoint(const Control& barrier);

 private:
  void onFlush(Flush what) override;

  StageHost* host_;
  std::vector<std::unique_ptr<Step>> steps_;  // in topological order
  std::vector<const Step*> asyncSteps_;
  bool begun_;                  // with checkpoints, no timer fires until the first completes
  bool frozen_ = false;         // no timer may fire
  Flush flushed_ = Flush::All;  // the kind of the latest flush
};

}  // namespace osprey::detail
