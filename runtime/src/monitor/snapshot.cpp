#include "monitor/snapshot.hpp"

namespace osprey::detail {

TaskView Snapshot::whole(std::size_t component) const {
  const auto busy = [](const TaskView& task) { return task.rates.busy; };
  const Rates& busiest = std::ranges::max_element(tasks[component], {}, busy)->rates;
  TaskView sum{.rates = {.busy = busiest.busy, .idle = busiest.idle, .blocked = busiest.blocked}};
  std::optional<Timestamp> least;
  for (const auto& [counts, rates] : tasks[component]) {
    for (const auto count : {&Counts::in, &Counts::out, &Counts::dropped, &Counts::bad,
                             &Counts::aside, &Counts::queued, &Counts::stateBytes}) {
      sum.counts.*count += counts.*count;
    }
    for (const auto rate : {&Rates::in, &Rates::out, &Rates::aside, &Rates::dropped, &Rates::bad}) {
      sum.rates.*rate += rates.*rate;
    }
    sum.counts.watermark = std::max(sum.counts.watermark, counts.watermark);
    if (!counts.silent) least = std::min(least.value_or(counts.watermark), counts.watermark);
  }
  sum.counts.watermark = least.value_or(sum.counts.watermark);
  return sum;
}

TaskView Snapshot::ends() const {
  TaskView sum;
  for (std::size_t component = 0; component < tasks.size(); ++component) {
    const TaskView own = whole(component);
    if (topology().components[component].isSpout()) {
      sum.counts.out += own.counts.out;
      sum.rates.out += own.rates.out;
    } else if (topology().components[component].isSink()) {
      sum.counts.in += own.counts.in;
      sum.rates.in += own.rates.in;
    }
  }
  return sum;
}

bool Snapshot::hasWatermark(std::size_t component) const {
  const std::vector<Component>& components = topology().components;
  if (components[component].assignsTime) return components[component].carriage.times;
  return std::ranges::any_of(topology().links, [&](const Link& link) {
    return link.to == component && link.holdsWatermark && components[link.from].carriage.times;
  });
}

std::optional<TaskId> Snapshot::holderOf(TaskId id) const {
  if (topology().components[id.component].assignsTime || !hasWatermark(id.component)) return {};
  std::optional<TaskId> least;
  for (const Link& link : topology().links) {
    if (link.to != id.component || !link.holdsWatermark) continue;
    for (std::size_t sender = 0; sender < tasks[link.from].size(); ++sender) {
      const Counts& counts = tasks[link.from][sender].counts;
      if (!link.reaches(sender, id.task) || counts.silent) continue;
      if (!least || counts.watermark < at(*least).counts.watermark) least = {link.from, sender};
    }
  }
  return least;
}

std::optional<SplitId> Snapshot::slowestSplit(TaskId id) const {
  const SplitId split = at(id).counts.slowestSplit;
  if (!topology().components[id.component].assignsTime || split == noSplit) return {};
  // A gate renumbers the splits of several senders.
  for (std::size_t component = id.component; !topology().components[component].isSpout();) {
    const auto into = std::ranges::find(topology().links, component, &Link::to);
    const bool alone = into->grouping == Grouping::Forward || tasks[into->from].size() == 1;
    if (!alone || std::ranges::count(topology().links, component, &Link::to) > 1) return {};
    component = into->from;
  }
  return split;
}

std::optional<TaskId> Snapshot::furthestBehind() const {
  std::optional<TaskId> least;
  for (std::size_t component = 0; component < tasks.size(); ++component) {
    if (!hasWatermark(component) || topology().components[component].inputs.defersWatermark)
      continue;
    for (std::size_t task = 0; task < tasks[component].size(); ++task) {
      const Counts& counts = tasks[component][task].counts;
      if (counts.silent || counts.watermark == Timestamp::max()) continue;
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
