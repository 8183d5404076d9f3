#include "monitor/diagnosis.hpp"

#include <fmt/format.h>

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

// Shares of a thread's time.
constexpr double saturated = 0.9;
constexpr double heavy = 0.5;
constexpr double heldUp = 0.25;
constexpr Duration shortestSpan = 500ms;
constexpr Duration stalledAfter = 30s;

/// One task of one stage.
struct ThreadLoad {
  double busy = 0;
  /// The operator that takes the most of that.
  TaskId heaviest;
};

ThreadLoad loadOf(const Snapshot& snapshot, const std::vector<std::size_t>& stage,
                  std::size_t task) {
  ThreadLoad load{.heaviest = {stage.front(), task}};
  for (const std::size_t component : stage) {
    const double busy = snapshot.at({component, task}).rates.busy;
    load.busy += busy;
    if (busy > snapshot.at(load.heaviest).rates.busy) load.heaviest.component = component;
  }
  return load;
}

std::string describeBottleneck(const Snapshot& snapshot, TaskId id) {
  const std::vector<TaskView>& tasks = snapshot.tasks[id.component];
  const std::string& label = snapshot.deployment->labels[id.component];
  const double own = snapshot.at(id).rates.busy;
  double others = 0;
  for (const TaskView& task : tasks) {
    if (&task != &tasks[id.task]) others = std::max(others, task.rates.busy);
  }
  if (tasks.size() == 1 || others > own / 2) {
    return fmt::format("{} is the bottleneck: it is busy {:.0f}% of the time.", label, 100 * own);
  }
  return fmt::format(
      "{} is the bottleneck: its task {} is busy {:.0f}% of the time, and no other more than "
      "{:.0f}%, so the work is spread unevenly.",
      label, id.task, 100 * own, 100 * others);
}

std::string describeStall(const Snapshot& snapshot, TaskId behind) {
  const TaskId holder = snapshot.firstHolderOf(behind);
  const std::optional<SplitId> split = snapshot.slowestSplit(holder);
  return fmt::format(
      "Records have come for {:.0f} s, and the watermark has not moved. {}task {} of {} holds it "
      "back.",
      secondsIn(snapshot.watermarkStill),
      split ? fmt::format("Split {} in ", *split) : "The input of ", holder.task,
      snapshot.deployment->labels[holder.component]);
}

}  // namespace

Diagnosis diagnose(const Snapshot& snapshot) {
  if (snapshot.span < shortestSpan) return {.summary = "Its tasks have just started."};
  const Topology& topology = snapshot.topology();
  Diagnosis found;
  ThreadLoad bolts;   // the busiest thread that a bolt takes the most of
  ThreadLoad spouts;  // the same for a spout
  double blocked = 0;
  for (const std::vector<std::size_t>& stage : topology.stages) {
    const Component& head = topology.components[stage.front()];
    for (std::size_t task = 0; task < head.parallelism; ++task) {
      const ThreadLoad load = loadOf(snapshot, stage, task);
      ThreadLoad& most = topology.components[load.heaviest.component].isSpout() ? spouts : bolts;
      if (load.busy > most.busy) most = load;
      if (head.followsJob) found.scalableLoad = std::max(found.scalableLoad, load.busy);
      blocked = std::max(blocked, snapshot.at({stage.front(), task}).rates.blocked);
    }
  }

  const std::optional<TaskId> behind = snapshot.furthestBehind();
  if (bolts.busy >= saturated || (bolts.busy >= heavy && blocked >= heldUp)) {
    found.health = Health::BackPressured;
    found.bottleneck = bolts.heaviest;
    found.summary = describeBottleneck(snapshot, bolts.heaviest);
  } else if (behind && snapshot.watermarkStill >= stalledAfter) {
    found.health = Health::WatermarkStalled;
    found.summary = describeStall(snapshot, *behind);
  } else if (spouts.busy >= saturated) {
    found.summary = fmt::format("The source {} sets the pace, and the rest keeps up.",
                                snapshot.deployment->labels[spouts.heaviest.component]);
  } else {
    found.summary =
        snapshot.ends().rates.out > 0 ? "It keeps up with its input." : "It is waiting for input.";
  }
  return found;
}

}  // namespace osprey::detail
