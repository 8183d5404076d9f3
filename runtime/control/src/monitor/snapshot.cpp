#include "control/monitor/snapshot.hpp"

#include <fmt/format.h>

#include "tasks/input_gate.hpp"

namespace osprey::detail {

TaskView Snapshot::combined(std::size_t component) const {
  const auto busy = [](const TaskView& task) { return task.rates.busy; };
  const Rates& busiest = std::ranges::max_element(tasks[component], {}, busy)->rates;
  TaskView sum{.rates = {.busy = busiest.busy, .idle = busiest.idle, .blocked = busiest.blocked}};
  std::optional<Timestamp> least;
  for (const auto& [counts, rates] : tasks[component]) {
    sum.counts.queued += counts.queued;
    sum.counts.stateBytes += counts.stateBytes;
    sum.counts.stateKeys += counts.stateKeys;
    sum.counts.stateMemoryBytes += counts.stateMemoryBytes;
    sum.counts.stateDiskBytes += counts.stateDiskBytes;
    for (const auto rate :
         {&Rates::in, &Rates::out, &Rates::sideOutput, &Rates::dropped, &Rates::bad}) {
      sum.rates.*rate += rates.*rate;
    }
    sum.counts.watermark = std::max(sum.counts.watermark, counts.watermark);
    if (!counts.idleOrEnded) least = std::min(least.value_or(counts.watermark), counts.watermark);
  }
  sum.counts.watermark = least.value_or(sum.counts.watermark);
  return sum;
}

RecordCounts Snapshot::records(std::size_t component) const {
  RecordCounts sum;
  for (const RecordCounts& earlier : deployment->recordsByTask(component, {})) sum += earlier;
  for (const TaskView& task : tasks[component])
    sum += recordsOf(topology().components[component], task.counts);
  return sum;
}

Snapshot::EndToEnd Snapshot::endToEnd() const {
  EndToEnd sum;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Component& component = topology().components[index];
    RecordCounts own = records(index);
    component.isSpout() ? void(sum.rates.out += combined(index).rates.out) : void(own.out = 0);
    component.isSink() ? void(sum.rates.in += combined(index).rates.in) : void(own.in = 0);
    sum.records += own;
  }
  return sum;
}

bool Snapshot::hasWatermark(std::size_t component) const {
  const std::vector<Component>& components = topology().components;
  if (components[component].assignsTime) return components[component].features.times;
  return std::ranges::any_of(topology().links, [&](const Link& link) {
    return link.to == component && link.holdsWatermark && components[link.from].features.times;
  });
}

std::optional<TaskId> Snapshot::holderOf(TaskId id) const {
  if (topology().components[id.component].assignsTime || !hasWatermark(id.component)) return {};
  if (at(id).counts.holdsWatermark) return {};
  std::optional<TaskId> least;
  for (const Link& link : topology().links) {
    if (link.to != id.component || !link.holdsWatermark) continue;
    for (std::size_t sender = 0; sender < tasks[link.from].size(); ++sender) {
      const Counts& counts = tasks[link.from][sender].counts;
      if (!link.reaches(sender, id.task) || counts.idleOrEnded) continue;
      if (!least || counts.watermark < at(*least).counts.watermark) least = {link.from, sender};
    }
  }
  return least;
}

std::optional<SourceSplit> Snapshot::slowestSplit(TaskId id) const {
  SourceSplit found{id.component, id.task, at(id).counts.slowestSplit};
  if (!topology().components[id.component].assignsTime || found.split == noSplit) return {};
  while (!topology().components[found.component].isSpout()) {
    std::vector<TaskId> senders;  // in the order in which the task's gate has them
    for (const Link& link : topology().links) {
      for (std::size_t task = 0; link.to == found.component && task < tasks[link.from].size();
           ++task) {
        if (link.reaches(task, found.task)) senders.push_back({link.from, task});
      }
    }
    const auto [sender, split] = InputGate::unmerged(found.split, senders.size());
    found = {senders[sender].component, senders[sender].task, split};
  }
  return found;
}

std::string Snapshot::describe(SourceSplit split) const {
  if (std::string name = deployment->splitNames.find(split); !name.empty()) return name;
  const std::string& source = deployment->labels[split.component];
  if (split.split == wholeInput) return "the source " + source;
  return fmt::format("split {} of {}", split.split - 1, source);
}

std::optional<TaskId> Snapshot::furthestBehind() const {
  std::optional<TaskId> least;
  for (std::size_t component = 0; component < tasks.size(); ++component) {
    if (!hasWatermark(component) || topology().components[component].inputs.defersWatermark)
      continue;
    for (std::size_t task = 0; task < tasks[component].size(); ++task) {
      const Counts& counts = tasks[component][task].counts;
      if (counts.idleOrEnded || counts.watermark == Timestamp::max()) continue;
      if (!least || counts.watermark < at(*least).counts.watermark) least = {component, task};
    }
  }
  return least;
}

TaskId Snapshot::firstHolderOf(TaskId id) const {
  const std::optional<TaskId> holder = holderOf(id);
  return holder ? firstHolderOf(*holder) : id;
}

std::optional<Duration> Snapshot::lagOf(Timestamp watermark) const {
  if (watermark == Timestamp::min() || watermark == Timestamp::max()) return std::nullopt;
  return minus(time, watermark.time_since_epoch()).time_since_epoch();
}

}  // namespace osprey::detail
