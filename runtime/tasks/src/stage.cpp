// No operator is re-entered, for three reasons. A stage is a tree. An outlet does not flush while
// its previous batch is being received. An operator emits without input only when the outlets
// upstream of it are empty.
#include "tasks/stage.hpp"

#include <algorithm>
#include <map>

#include "step.hpp"

namespace osprey::detail {

namespace {

std::optional<Timestamp> earliest(const std::vector<std::unique_ptr<Step>>& steps,
                                  std::optional<Timestamp> (Step::*ask)() const) {
  std::optional<Timestamp> first;
  for (const auto& step : steps) {
    const std::optional<Timestamp> next = (*step.*ask)();
    if (next && (!first || next < first)) first = next;
  }
  return first;
}

}  // namespace

Stage::Stage(const Topology& topology, std::size_t stage, std::size_t task, BatchLimits limits,
             const Config& config, StageHost& host)
    : host_{&host}, begun_{!host.job().checkpointed()} {
  host.flushFlag().listen(*this);
  std::map<std::size_t, Step*> byComponent;
  for (const std::size_t component : topology.stages[stage]) {
    steps_.push_back(std::make_unique<Step>(topology, component, task, limits, config, host));
    byComponent[component] = steps_.back().get();
    if (topology.components[component].inputs.isAsync) asyncSteps_.push_back(steps_.back().get());
  }
  for (std::size_t index = 0; index < topology.links.size(); ++index) {
    const Link& link = topology.links[index];
    if (!byComponent.contains(link.from)) continue;
    Step& sender = *byComponent.at(link.from);
    if (link.chained) {
      sender.chain(link.output, *byComponent.at(link.to), link.input);
    } else {
      sender.connect(link.output, makeRoute(topology, index, task, limits, host),
                     topology.components[link.to]);
    }
  }
}

Stage::~Stage() {
  for (const auto& step : steps_) step->close();
}

void Stage::open(std::span<const TaskState> states) {
  const TaskState none;
  for (const auto& step : steps_) step->create();
  for (std::size_t i = steps_.size(); i-- > 0;) steps_[i]->open(states.empty() ? none : states[i]);
}

bool Stage::finished() const { return steps_.front()->finished(); }

Poll Stage::poll() {
  FlushFlag& flushFlag = host_->flushFlag();
  const std::size_t flushes = flushFlag.flushes();
  const Poll answer = steps_.front()->run([](Operator& spout) { return spout.poll(); });
  // A spout that was slow in this poll may block in the next, so send its latest records first.
  const bool hasFlushed = flushFlag.flushes() != flushes;
  if (hasFlushed || flushFlag.due()) flush(hasFlushed ? flushed_ : Flush::Records);
  return answer;
}

int Stage::waitOn() const {
  return steps_.front()->run([](Operator& spout) { return spout.waitOn(); });
}

bool Stage::stop() {
  return steps_.front()->run([](Operator& spout) { return spout.stop(); });
}

std::optional<std::chrono::steady_clock::time_point> Stage::caughtUpAt() const {
  return steps_.front()->run([](const Operator& spout) { return spout.caughtUpAt(); });
}

void Stage::accept(Batch& batch, std::size_t input) { steps_.front()->process(batch, input); }

void Stage::accept(const Control& message) {
  flush();
  steps_.front()->receive(message);
  if (message.kind == Control::Kind::Completion) begun_ = true;
}

void Stage::endBroadcast() { steps_.front()->endBroadcast(); }

void Stage::flush(Flush what) {
  if (what == Flush::Records && host_->watermarksDue()) what = Flush::All;
  flushed_ = what;
  for (const auto& step : steps_) step->flush(what);
}

void Stage::onFlush(Flush what) {
  host_->rearm();
  flush(what);
  // If the flush took longer than the delay, the flag is set again. Clear it, or the next batch
  // would have only one record.
  if (host_->flushFlag().due()) host_->rearm();
  if (deadline()) tick();  // a looping spout or a long batch must not delay timers
}

std::optional<Timestamp> Stage::deadline() const {
  return frozen_ || !begun_ ? std::nullopt : earliest(steps_, &Step::realDeadline);
}

void Stage::tick() {
  const Timestamp now = host_->now();
  for (const auto& step : steps_) {
    if (step->busy() || step->realDeadline().value_or(Timestamp::max()) > now) continue;
    flush();
    step->tick();
    flush();
  }
}

bool Stage::hasCalls() const {
  return std::ranges::any_of(asyncSteps_,
                             [](const Step* step) { return step->callLoad() != CallLoad::None; });
}

std::optional<TimeAccount> Stage::accountOfBacklog() const {
  const auto full = std::ranges::find(asyncSteps_, CallLoad::Backlog, &Step::callLoad);
  return full == asyncSteps_.end() ? std::nullopt : std::optional{(*full)->timeAccount()};
}

std::optional<Timestamp> Stage::watermark() const { return earliest(steps_, &Step::ownWatermark); }

std::vector<PendingState> Stage::checkpoint(const Control& barrier) {
  // If a timer fired after the barrier was sent, the saved state would include its effect, but its
  // records would belong to the next checkpoint.
  frozen_ = true;
  accept(barrier);
  std::vector<PendingState> states;
  for (const auto& step : steps_) states.push_back(step->save());
  frozen_ = barrier.last;
  return states;
}

}  // namespace osprey::detail
