// No operator is entered twice: a stage is a tree, an outlet does not flush while its last batch is
// being received, and an operator emits on its own only when the outlets above it are empty.
#include <map>
#include <osprey/runtime/stage.hpp>
#include <ranges>

#include "step.hpp"

namespace osprey::detail {

Stage::Stage(const Topology& topology, std::size_t stage, std::size_t task, BatchLimits limits,
             const Config& config, StageHost& host)
    : host_{&host} {
  host.pulse().listen(*this);
  std::map<std::size_t, Step*> byComponent;
  for (const std::size_t component : topology.stages[stage]) {
    steps_.push_back(std::make_unique<Step>(topology.components[component], task, limits, config,
                                            host, host.counters(component)));
    byComponent[component] = steps_.back().get();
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

void Stage::open(Instant now, std::span<const SavedState> state) {
  for (const auto& step : steps_ | std::views::reverse) step->open(now, state);
}

Poll Stage::poll() {
  Pulse& pulse = host_->pulse();
  pulse.forgetBeat();
  const Poll answer = steps_.front()->run([](Operator& spout) { return spout.poll(); });
  // A spout that was slow this time may block next time, so its last records do not wait for that.
  if (pulse.beaten() || pulse.due()) flush();
  return answer;
}

int Stage::waitOn() const {
  return steps_.front()->run([](const Operator& spout) { return spout.waitOn(); });
}

bool Stage::stop() {
  return steps_.front()->run([](Operator& spout) { return spout.stop(); });
}

void Stage::accept(Batch& batch, std::size_t input) { steps_.front()->process(batch, input); }

void Stage::accept(const Control& message) {
  flush();
  for (const auto& step : steps_) step->control(message);
}

void Stage::flush() {
  for (const auto& step : steps_) step->flush();
}

void Stage::onBeat() {
  host_->rearm();
  flush();
}

std::optional<Stage::Instant> Stage::deadline() const {
  std::optional<Instant> first;
  for (const auto& step : steps_) {
    const std::optional<Instant> next = step->deadline();
    if (next && (!first || next < first)) first = next;
  }
  return first;
}

void Stage::tick(Instant now) {
  for (const auto& step : steps_) {
    if (step->deadline().value_or(Instant::max()) > now) continue;
    flush();
    step->tick(now);
    flush();
  }
}

std::vector<SavedState> Stage::save() {
  std::vector<SavedState> state;
  for (const auto& step : steps_) step->save(state);
  return state;
}

}  // namespace osprey::detail
