#include "task.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <osprey/runtime/gate.hpp>

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

// An idle spout with nothing to wait on is asked again after a nap, which doubles while it is idle.
constexpr Duration shortestNap = 50us;
constexpr Duration longestNap = 10ms;
constexpr Duration longestPause = 1ms;  // for a spout that is ahead of the others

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
  channels_.try_emplace({link, receiver.index_}, *receiver.mailbox_, receiver.senders_.size(),
                        limits);
  receiver.senders_.push_back(link);
}

void Task::run(const Settings& settings, const Config& config) noexcept {
  const Component& head = topology_->components[topology_->stages[stage_].front()];
  try {
    nameThread(head.name);
    Stage stage{*topology_, stage_, index_, settings.batch, config, *this};
    stage.open();
    if (mailbox_) {
      runBolt(stage, *mailbox_);
    } else {
      runSpout(stage, settings.mostLead);
      aligner_.standAside();
    }
    leaveIfFailed();
    stage.accept(Control{Control::Kind::End});
  } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): the crew has the cause
  } catch (...) {
    fail({head.name, index_, head.parallelism, config, *crew_}, std::current_exception());
  }
}

void Task::runSpout(Stage& stage, std::uint64_t mostLead) {
  const std::atomic<std::uint64_t>& given = counters(topology_->stages[stage_].front()).out;
  bool draining = false;
  Duration nap = shortestNap;
  while (true) {
    leaveIfFailed();
    if (pulse_.stopping() && !draining) {
      if (!stage.stop()) return;
      draining = true;
    }
    tick(stage);
    const std::uint64_t before = given;
    if (aligner_.lead(stage.watermark(), before) > mostLead && !draining) {
      stage.flush();
      waitReadable({crew_->interrupted().descriptor()}, longestPause);
      continue;
    }
    const Poll answer = stage.poll();
    if (answer == Poll::Done) return;
    if (answer == Poll::Idle) stage.flush();
    if (answer == Poll::More || given != before) nap = shortestNap;
    if (answer == Poll::More) continue;

    // The interruption stays set, so a spout that is draining can only nap.
    aligner_.standAside();
    const std::optional<Duration> untilTick = tick(stage);
    const int ready = stage.waitOn();
    const bool napping = ready < 0 || draining;
    const Timestamp asleep = now();
    waitReadable({ready, draining ? -1 : crew_->interrupted().descriptor()},
                 napping ? std::min(nap, untilTick.value_or(nap)) : untilTick);
    waited_ += now() - asleep;
    nap = std::min(2 * nap, longestNap);
  }
}

void Task::runBolt(Stage& stage, Mailbox& mailbox) {
  Gate gate{stage, *topology_, senders_};
  while (!gate.ended()) {
    tick(stage);
    std::optional<Message> message = mailbox.take(Duration::zero());
    if (!message) {
      stage.flush();
      const std::optional<Duration> untilTick = tick(stage);
      const Timestamp asleep = now();
      message = mailbox.take(untilTick);
      waited_ += now() - asleep;
      if (!message) continue;
      rearm();  // nothing is waiting, so a pulse that fell due during the sleep is stale
    }
    Channel& channel = *message->channel;
    channel.arrived(*message);
    heard_ = message->sent;
    if (message->batch != nullptr) {
      const std::size_t bytes = message->batch->bytes();
      gate.accept(channel.sender(), *message->batch);
      channel.giveBack(*message->batch, bytes);
    } else {
      gate.accept(channel.sender(), message->control);
    }
    pulse_.check();
  }
}

/// Lets the stage do what is due, and says how long it is until it has more to do.
std::optional<Duration> Task::tick(Stage& stage) const {
  if (!stage.deadline()) return std::nullopt;
  stage.tick();
  const std::optional<Timestamp> deadline = stage.deadline();
  const Timestamp time = now();
  return deadline ? std::optional{std::max(*deadline, time) - time} : std::nullopt;
}

Timestamp Task::heard() const {
  return heard_ ? now() - (std::chrono::steady_clock::now() - *heard_) : Timestamp::min();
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
