// One thread's share of a job: it feeds a stage from a spout or a mailbox until the input ends.
#pragma once

#include <map>
#include <osprey/runtime/stage.hpp>

#include "aligner.hpp"
#include "channel.hpp"
#include "pacer.hpp"

namespace osprey::detail {

/// The job, as its tasks see it. Any thread may call it.
class Crew : public JobState {
 public:
  virtual Pacer& pacer() = 0;
  [[nodiscard]] virtual Timestamp now() const = 0;
  /// Set once the job is stopping or has failed.
  [[nodiscard]] virtual const Event& interrupted() const = 0;

  virtual void fail(const TaskContext& where, std::exception_ptr cause) noexcept = 0;

 protected:
  ~Crew() = default;
};

class Task final : public StageHost {
 public:
  /// The arguments must outlive the task.
  Task(const Topology& topology, std::size_t stage, std::size_t index, Crew& crew);

  /// Opens the channel from this task to `receiver` along `link`. Call it before any task runs.
  void connect(std::size_t link, Task& receiver, QueueLimits limits, zmq::context_t& context);

  /// Does all the task's work. Failures go to the crew.
  void run(const Settings& settings, const Config& config) noexcept;
  /// For any thread: wakes the task if it waits to send, so that it sees that the job has failed.
  void abandon();

  [[nodiscard]] std::size_t index() const { return index_; }
  Aligner& aligner() { return aligner_; }
  Pulse& pulse() override { return pulse_; }
  Counters& counters(std::size_t component) override { return counters_.at(component); }

 private:
  void send(std::size_t link, std::size_t target, Batch& batch) override;
  void send(std::size_t link, std::size_t target, const Control& message) override;
  JobState& job() override { return *crew_; }
  void rearm() override;
  void fail(const TaskContext& where, std::exception_ptr cause) noexcept override;

  [[nodiscard]] Timestamp now() const override { return crew_->now(); }
  [[nodiscard]] Duration waited() const override { return waited_; }
  [[nodiscard]] Timestamp heard() const override;

  void runSpout(Stage& stage, std::uint64_t mostLead);
  void runBolt(Stage& stage, Mailbox& mailbox);
  std::optional<Duration> tick(Stage& stage) const;
  void leaveIfFailed() const;

  Pulse pulse_;
  Aligner aligner_;
  const Topology* topology_;
  std::size_t stage_;
  std::size_t index_;
  Crew* crew_;
  std::map<std::size_t, Counters> counters_;
  std::unique_ptr<Mailbox> mailbox_;  // a spout has none
  std::vector<std::size_t> senders_;  // the link of each
  Duration waited_{};
  std::optional<std::chrono::steady_clock::time_point> heard_;
  std::map<std::pair<std::size_t, std::size_t>, Channel> channels_;  // by link and target
};

}  // namespace osprey::detail
