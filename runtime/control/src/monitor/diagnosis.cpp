#include "control/monitor/diagnosis.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

// Shares of a thread's time.
constexpr double saturated = 0.9;
constexpr double heavy = 0.5;
constexpr double backPressured = 0.25;
constexpr double light = 0.3;  // half as many tasks would still be far from saturated
constexpr Duration shortestSpan = 500ms;
constexpr Duration stalledAfter = 30s;
constexpr Duration stuckAfter = 3s;

/// The load of one thread, which runs one task of one stage.
struct ThreadLoad {
  double busy = 0;
  /// The operator with the largest share of the busy time.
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

/// The maximum of each kind of load, over all threads.
struct Loads {
  ThreadLoad bolts;   // among the threads whose heaviest operator is a bolt
  ThreadLoad spouts;  // among the threads whose heaviest operator is a spout
  double scalable = 0;
  double blocked = 0;
};

Loads loadsOf(const Snapshot& snapshot) {
  const Topology& topology = snapshot.topology();
  Loads loads;
  for (const std::vector<std::size_t>& stage : topology.stages) {
    const Component& head = topology.components[stage.front()];
    for (std::size_t task = 0; task < head.parallelism; ++task) {
      const ThreadLoad load = loadOf(snapshot, stage, task);
      ThreadLoad& most =
          topology.components[load.heaviest.component].isSpout() ? loads.spouts : loads.bolts;
      if (load.busy > most.busy) most = load;
      if (head.usesJobParallelism) loads.scalable = std::max(loads.scalable, load.busy);
      loads.blocked = std::max(loads.blocked, snapshot.at({stage.front(), task}).rates.blocked);
    }
  }
  return loads;
}

/// The busy share of the operator's busiest other task, if that is at most half of this task's
/// share.
std::optional<double> unevenness(const Snapshot& snapshot, TaskId id) {
  const std::vector<TaskView>& tasks = snapshot.tasks[id.component];
  double others = 0;
  for (const TaskView& task : tasks) {
    if (&task != &tasks[id.task]) others = std::max(others, task.rates.busy);
  }
  if (tasks.size() == 1 || others > snapshot.at(id).rates.busy / 2) return std::nullopt;
  return others;
}

/// `limit` is the task that limits the job's throughput, if there is one.
Scaler::Load fitOf(const Snapshot& snapshot, const Loads& loads, std::optional<TaskId> limit) {
  using enum Scaler::Load;
  if (!limit) return loads.scalable < light ? Light : Fitting;
  const bool follows = snapshot.topology().components[limit->component].usesJobParallelism;
  return follows && !unevenness(snapshot, *limit) ? Heavy : Fitting;
}

std::string describeBottleneck(const Snapshot& snapshot, TaskId id) {
  const std::string& label = snapshot.deployment->labels[id.component];
  const double own = snapshot.at(id).rates.busy;
  const std::optional<double> others = unevenness(snapshot, id);
  if (!others)
    return fmt::format("{} is the bottleneck: it is busy {:.0f}% of the time.", label, 100 * own);
  return fmt::format(
      "{} is the bottleneck: its task {} is busy {:.0f}% of the time, and no other more than "
      "{:.0f}%, so the work is spread unevenly.",
      label, id.task, 100 * own, 100 * *others);
}

/// Empty unless an operator is losing records.
std::string describeDropping(const Snapshot& snapshot) {
  std::vector<std::string> sentences;
  for (const auto& [component, cause, share] : lossesOf(snapshot)) {
    const double percent = 100 * share;
    const int decimals = percent < 1 ? 1 - static_cast<int>(std::floor(std::log10(percent))) : 0;
    sentences.push_back(fmt::format("{} drops {:.{}f}% of its records as {}.",
                                    snapshot.deployment->labels[component], percent, decimals,
                                    cause));
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

/// Empty unless the watermark is well ahead of the clock.
std::string describeFutureWatermark(const Snapshot& snapshot, std::optional<TaskId> behind) {
  if (!behind || snapshot.lagOf(snapshot.at(*behind).counts.watermark).value_or(0s) > -1min)
    return {};
  return " The watermark is ahead of the clock. If a wrong time has moved it there, maxJump "
         "prevents that.";
}

std::string causeOfStall(const Snapshot& snapshot, TaskId holder) {
  const std::string task =
      fmt::format("task {} of {}", holder.task, snapshot.deployment->labels[holder.component]);
  const bool isAsync = snapshot.topology().components[holder.component].inputs.isAsync;
  if (snapshot.at(holder).counts.holdsWatermark)
    return (isAsync ? "a slow call in " : "a call to holdWatermark in ") + task;
  const std::optional<SourceSplit> split = snapshot.slowestSplit(holder);
  return split ? fmt::format("{}, in {}", snapshot.describe(*split), task) : "the input of " + task;
}

/// Empty unless the watermark is stalled.
std::string describeStall(const Snapshot& snapshot, std::optional<TaskId> behind) {
  if (!behind || snapshot.stalledFor < stalledAfter) return {};
  const std::string holder =
      describeFutureWatermark(snapshot, behind).empty()
          ? fmt::format(" It is held back by {}.",
                        causeOfStall(snapshot, snapshot.firstHolderOf(*behind)))
          : "";
  return fmt::format("The watermark has not moved for {:.0f} s, though records have come.{}",
                     secondsIn(snapshot.stalledFor), holder);
}

std::string describeHealthy(const Snapshot& snapshot, const Loads& loads) {
  if (loads.spouts.busy >= saturated) {
    return fmt::format("The source {} sets the pace, and the rest keeps up.",
                       snapshot.deployment->labels[loads.spouts.heaviest.component]);
  }
  return snapshot.endToEnd().rates.out > 0 ? "It keeps up with its input."
                                           : "It is waiting for input.";
}

std::string joinSentences(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ' ' + second;
}

}  // namespace

std::vector<Loss> lossesOf(const Snapshot& snapshot) {
  std::vector<Loss> losses;
  for (std::size_t index = 0; index < snapshot.losses.size(); ++index) {
    const RecordCounts records = snapshot.losses[index].value_or(RecordCounts{});
    const auto offered = static_cast<double>(std::max(records.in, records.dropped()));
    for (const auto& [cause, count] : {std::pair{"bad", records.bad},
                                       {"late", records.late},
                                       {"too far ahead", records.farAhead}}) {
      if (count > 0) losses.push_back({index, cause, static_cast<double>(count) / offered});
    }
  }
  return losses;
}

Diagnosis diagnose(const Snapshot& snapshot, JobHistory::UnresponsiveWorker unresponsive) {
  using enum Health;
  if (unresponsive.duration >= stuckAfter) {
    return {Stuck, fmt::format("Worker {} has not answered for {:.0f} s.", unresponsive.worker,
                               secondsIn(unresponsive.duration))};
  }
  if (snapshot.span < shortestSpan) return {.summary = "Its tasks have just started."};

  const std::optional<TaskId> behind = snapshot.furthestBehind();
  const std::string losses = describeDropping(snapshot);
  const std::string problems = joinSentences(losses, describeStall(snapshot, behind));
  const Loads loads = loadsOf(snapshot);
  if (loads.bolts.busy >= saturated ||
      (loads.bolts.busy >= heavy && loads.blocked >= backPressured)) {
    const TaskId slowest = loads.bolts.heaviest;
    return {BackPressured, joinSentences(describeBottleneck(snapshot, slowest), problems), slowest,
            fitOf(snapshot, loads, slowest)};
  }
  const bool paced = loads.spouts.busy >= saturated;
  if (!paced && loads.blocked >= saturated && snapshot.span >= stuckAfter &&
      snapshot.endToEnd().rates.out == 0) {
    return {Stuck, "Tasks are blocked, none is busy, and nothing is read."};
  }

  const bool pacedByScalable =
      paced && snapshot.topology().components[loads.spouts.heaviest.component].usesJobParallelism;
  const Scaler::Load fit =
      fitOf(snapshot, loads, pacedByScalable ? std::optional{loads.spouts.heaviest} : std::nullopt);
  if (!problems.empty()) {
    return {losses.empty() ? WatermarkStalled : Dropping,
            problems + describeFutureWatermark(snapshot, behind),
            {},
            fit};
  }
  return {Healthy, describeHealthy(snapshot, loads), {}, fit};
}

}  // namespace osprey::detail
