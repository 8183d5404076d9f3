#include "task.hpp"

#include <fmt/format.h>
#include <pthread.h>

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// An idle spout with nothing to wait on is asked again after a nap, which doubles while it is idle.
constexpr Duration shortestNap = 50us;
constexpr Duration longestNap = 10ms;

/// Gives the stage the ticks that are due, and says how long it is until the next.
std::optional<Duration> tick(Stage& stage) {
  if (!stage.deadline()) return std::nullopt;
  const Clock::time_point now = Clock::now();
  stage.tick(now);
  return stage.deadline().value_or(now) - now;
}

/// So that `top -H` and a debugger show which operator a thread runs.
void nameThread(const std::string& name) {
  constexpr std::size_t longestName = 15;
  pthread_setname_np(pthread_self(), name.substr(0, longestName).c_str());
}

}  // namespace

Task::Task(const Topology& topology, std::size_t stage, std::size_t index, Crew& crew)
    : topology_{&topology}, stage_{stage}, index_{index}, crew_{&crew} {
  for (const std::size_t component : topology.stages[stage]) counters_.try_emplace(component);
}

void Task::connect(std::size_t link, Task& receiver, QueueLimits limits, zmq::context_t& context) {
  if (!receiver.mailbox_) {
    const std::string name = fmt::format("{}.{}", receiver.stage_, receiver.index_);
    receiver.mailbox_ = std::make_unique<Mailbox>(context, name);
  }
  ++receiver.senders_;
  channels_.try_emplace({link, receiver.index_}, *receiver.mailbox_, topology_->links[link].input,
                        limits);
}

void Task::run(BatchLimits limits, const Config& config) noexcept {
  const Component& head = topology_->components[topology_->stages[stage_].front()];
  try {
    nameThread(head.name);
    Stage stage{*topology_, stage_, index_, limits, config, *this};
    stage.open(Clock::now());
    if (mailbox_) {
      runBolt(stage, *mailbox_);
    } else {
      runSpout(stage);
    }
    leaveIfFailed();
    stage.accept(Control{Control::Kind::End});
  } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): the crew has the cause
  } catch (...) {
    fail({head.name, index_, head.parallelism, config}, std::current_exception());
  }
}

void Task::runSpout(Stage& stage) {
  bool draining = false;
  Duration nap = shortestNap;
  while (true) {
    leaveIfFailed();
    if (pulse_.stopping() && !draining) {
      if (!stage.stop()) return;
      draining = true;
    }
    const std::optional<Duration> untilTick = tick(stage);
    Counters& counted = counters(topology_->stages[stage_].front());
    const std::uint64_t before = counted.out;
    const Poll answer = stage.poll();
    if (answer == Poll::Done) return;
    if (answer == Poll::Idle) stage.flush();
    if (answer == Poll::More || counted.out != before) nap = shortestNap;
    if (answer == Poll::More) continue;

    // The interruption stays set, so a spout that is draining can only nap.
    const int ready = stage.waitOn();
    const bool napping = ready < 0 || draining;
    waitReadable({ready, draining ? -1 : crew_->interrupted().descriptor()},
                 napping ? std::min(nap, untilTick.value_or(nap)) : untilTick);
    nap = std::min(2 * nap, longestNap);
  }
}

void Task::runBolt(Stage& stage, Mailbox& mailbox) {
  std::size_t sending = senders_;
  while (sending > 0) {
    const std::optional<Duration> untilTick = tick(stage);
    std::optional<Message> message = mailbox.take(Duration::zero());
    if (!message) {
      stage.flush();
      message = mailbox.take(untilTick);
      if (!message) continue;
      rearm();  // nothing is waiting, so a pulse that fell due during the sleep is stale
    }
    Channel& channel = *message->channel;
    channel.arrived(*message);
    if (message->batch != nullptr) {
      const std::size_t bytes = message->batch->bytes();
      stage.accept(*message->batch, channel.input());
      channel.giveBack(*message->batch, bytes);
    } else if (message->control.kind == Control::Kind::End) {
      --sending;
    } else {
      stage.accept(message->control);
    }
    pulse_.check();
  }
}

void Task::abandon() {
  pulse_.raise();
  for (auto& [destination, channel] : channels_) channel.abandon();
}

void Task::send(std::size_t link, std::size_t target, Batch& batch) {
  channels_.at({link, target}).send(batch);
}

void Task::send(std::size_t link, std::size_t target, const Control& message) {
  leaveIfFailed();  // an operator that has swallowed the failure must not announce a clean end
  channels_.at({link, target}).send(message);
}

void Task::rearm() {
  crew_->pacer().arm(pulse_);
  if (crew_->failed()) pulse_.raise();
  leaveIfFailed();
}

void Task::fail(const TaskContext& where, std::exception_ptr cause) noexcept {
  crew_->fail(where, std::move(cause));
}

void Task::leaveIfFailed() const {
  if (crew_->failed()) throw Abandoned{};
}

}  // namespace osprey::detail
