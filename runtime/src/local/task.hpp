// One thread's share of a job: it feeds a stage from a spout or an inbox until the job ends.
#pragma once

#include <map>
#include <osprey/runtime/event.hpp>

#include "aligner.hpp"
#include "inbox.hpp"
#include "messages.hpp"

namespace osprey::detail {

class Crew;

class Task : public StageHost {
 public:
  /// The crew must outlive the task.
  Task(Crew& crew, std::size_t stage, std::size_t index);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// `channel` leads to task `target` at the far end of `link`. Call it before any task runs.
  void connect(std::size_t link, std::size_t target, Channel& channel);

  /// Does all the task's work. `states` is in the stage's order. Failures go to the crew.
  void run(std::vector<TaskState> states) noexcept;

  Pulse& pulse() final { return pulse_; }
  /// For any thread: has the task look at its crew again, if it is asleep.
  virtual void wake() {}

 protected:
  /// Returns once the stage has had the end of its input or, with checkpoints, the last completion.
  virtual void feed(Stage& stage) = 0;

  /// A barrier or a completion.
  void pass(Stage& stage, const Control& message);
  /// Whether the completion of the job's last checkpoint has passed.
  [[nodiscard]] bool closed() const { return closed_; }
  /// Lets the stage do what is due, and says how long it is until it has more to do.
  std::optional<Duration> tick(Stage& stage) const;
  void leaveIfFailed() const;

  [[nodiscard]] Crew& crew() const { return *crew_; }
  [[nodiscard]] std::size_t head() const;
  Counters& counters(std::size_t component) final;
  void rearm() final;
  [[nodiscard]] Timestamp now() const final;

  /// Gives what `sleep` gives, and counts its time as spent waiting for input.
  template <class Sleep>
  auto waiting(Sleep sleep) {
    const Timestamp asleep = now();
    auto result = sleep();
    waited_ += now() - asleep;
    return result;
  }

 private:
  void send(std::size_t link, std::size_t target, Batch& batch) final;
  void send(std::size_t link, std::size_t target, const Control& message) final;
  bool takeTurn() final;
  JobState& job() final;
  void fail(const TaskContext& where, std::exception_ptr cause) noexcept final;
  [[nodiscard]] Duration waited() const final { return waited_; }

  Pulse pulse_;
  Crew* crew_;
  std::size_t stage_;
  std::size_t index_;
  Duration waited_{};
  std::chrono::steady_clock::time_point nextTurn_;
  bool closed_ = false;
  std::map<std::pair<std::size_t, std::size_t>, Channel*> channels_;  // by link and target
};

/// For a stage whose head is a spout. It is where barriers and completions enter the job.
class SpoutTask final : public Task {
 public:
  SpoutTask(Crew& crew, std::size_t stage, std::size_t index);

  // For any thread.
  void order(const Control& message);
  void wake() override { called_.set(); }

 private:
  void feed(Stage& stage) override;
  /// Whether it has come to the end of the input, and was not stopped before.
  bool read(Stage& stage);
  /// For a spout that has given `Done`: whether a stop may be the cause.
  bool stopped(Stage& stage);
  void obey(Stage& stage);
  /// Obeys, and sleeps in between, until a completion has passed.
  void awaitCompletion(Stage& stage);
  bool sleep(int descriptor, std::optional<Duration> timeout);

  Aligner aligner_;
  Event called_;
  std::uint64_t completions_ = 0;
  bool paused_ = false;
  std::atomic<bool> ordered_ = false;
  std::mutex mutex_;  // guards the orders
  std::vector<Control> orders_;
};

/// For a stage that others send to.
class BoltTask final : public Task {
 public:
  BoltTask(Crew& crew, std::size_t stage, std::size_t index, zmq::context_t& context);

  Inbox inbox;

 private:
  void feed(Stage& stage) override;
  [[nodiscard]] Timestamp heard() const override;

  std::optional<std::chrono::steady_clock::time_point> heard_;
};

}  // namespace osprey::detail
