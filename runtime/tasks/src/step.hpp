// One operator within a stage, with its outputs and counters. It attributes exceptions to the
// operator.
#pragma once

#include <deque>
#include <osprey/detail/core/log_context.hpp>
#include <osprey/detail/state/time_order.hpp>

#include "checkpoint_hold.hpp"
#include "route.hpp"

namespace osprey::detail {

class Step final : public Receiver, private Clock {
 public:
  Step(const Topology& topology, std::size_t component, std::size_t task, BatchLimits limits,
       const Config& config, StageHost& host);
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step();

  void chain(std::size_t output, Step& next, std::size_t input);
  /// An exception from the route is attributed to `consumer`, since the key selector belongs to it.
  void connect(std::size_t output, std::unique_ptr<Route> route, const Component& consumer);

  void create();
  void open(const TaskState& state);
  void close() noexcept;

  void receive(Batch& batch) override { process(batch, input_); }
  [[nodiscard]] bool takesSharedBatches() const override {
    const bool mayKeepBatch = timeOrder_ || holdsInput_ || checkpointHold_;
    return !mayKeepBatch && operator_->takesSharedBatches();
  }
  void process(Batch& batch, std::size_t input);
  void receive(const Control& message) override;
  /// Processes the records that were held until the rules had been read.
  void endBroadcast();
  void flush(Flush what);
  [[nodiscard]] PendingState save();
  [[nodiscard]] bool finished() const { return finished_; }
  [[nodiscard]] CallLoad callLoad() const { return operator_->callLoad(); }
  [[nodiscard]] TimeAccount timeAccount() const { return {&counters_->busy, stepCounters_.cells}; }

  /// When `tick` is next due. It leaves out the timers of a simulated clock, which a control
  /// message triggers.
  [[nodiscard]] std::optional<Timestamp> realDeadline() const;
  /// Fires the timers that are due.
  void tick();
  [[nodiscard]] std::optional<Timestamp> ownWatermark() const;

  /// Calls `work(operator)`. If that throws, fails the job in this operator's name.
  template <class Work>
  auto run(Work work) {
    const auto leave = [](int* depth) { --*depth; };
    const std::unique_ptr<int, decltype(leave)> entered{&++depth_, leave};
    const BusyTimeTracker::TimeScope timeScope = busyScope();
    const LogScope logScope{log_};
    return attributeFailure(context_, *host_, [&] { return work(*operator_); });
  }

  /// Whether a call to `run` is under way, here or in a step that this one's records would reach.
  [[nodiscard]] bool busy() const;

 private:
  class Output;

  template <class Work>
  static auto attributeFailure(const TaskContext& owner, StageHost& host, Work work) {
    try {
      return work();
    } catch (const Abandoned&) {
      throw;
    } catch (...) {
      host.fail(owner, std::current_exception());
      throw Abandoned{};
    }
  }

  [[nodiscard]] Timestamp now() const override;
  [[nodiscard]] Duration waited() const override;
  [[nodiscard]] Timestamp latestSendTime() const override;
  void deliver(Batch& batch, std::size_t input);
  /// Gives the message to the hold of an at-most-once sink, and writes what that releases.
  void controlHold(CheckpointHold& hold, const Control& message);
  void finish();
  BusyTimeTracker::TimeScope busyScope() const { return {timeTracker_, timeAccount()}; }
  /// Gives the host as many records as the sample quota asks for, which is nearly always none.
  void sample(const Batch& batch) const;
  /// Writes the watermark and the idleness to the shared counters.
  void publish() const;
  void publishStateUsage() const;
  void publishBacklog() const;

  std::size_t componentIndex_;  // the component's index
  const Component* component_;
  std::size_t sampledAs_;
  bool samplesInput_;
  TaskContext context_;
  LogContext log_{LogContext::ofThisThread().sink, context_.name()};
  StageHost* host_;
  StepCounters stepCounters_;
  Counters* counters_ = stepCounters_.counters;
  BusyTimeTracker* timeTracker_ = BusyTimeTracker::ofThisThread();
  std::size_t input_ = 0;  // the input that the previous step of the chain sends to
  std::vector<std::unique_ptr<Output>> outputs_;
  std::vector<const Step*> chained_;
  std::vector<Outlet*> outlets_;
  StateStore store_{host_->stateBackend()};
  std::unique_ptr<Operator> operator_;
  bool opened_ = false;
  bool finished_ = false;
  Timestamp watermark_ = Timestamp::min();  // the input watermark
  int depth_ = 0;
  std::optional<TimeOrder> timeOrder_;
  bool holdsInput_ = component_->inputs.heldForBroadcast;
  std::deque<Batch> heldInput_;
  std::optional<CheckpointHold> checkpointHold_;
  bool endIsHeld_ = false;
  std::optional<Timestamp> nextTick_;
  bool simulated_ = component_->inputs.simulated && !component_->inputs.isAsync;
  // Each step has its own simulated clock, so that records that are buffered between two steps keep
  // their place in time.
  Timestamp simulatedNow_{};
  bool idle_ = false;
};

}  // namespace osprey::detail
