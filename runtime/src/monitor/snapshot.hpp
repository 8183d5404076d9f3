// A job's numbers at one moment, with their rates over the last few seconds.
#pragma once

#include "steering/deployment.hpp"

namespace osprey::detail {

struct Rates {
  // Records a second.
  double in = 0;
  double out = 0;
  double aside = 0;
  double dropped = 0;
  double bad = 0;
  // Shares of the time, from 0 to 1.
  double busy = 0;
  double idle = 0;
  double blocked = 0;
};

struct TaskView {
  /// They never go back, so they count twice what a restart has replayed.
  Counts counts{};
  Rates rates{};
};

/// One task of one component.
struct TaskId {
  std::size_t component = 0;
  std::size_t task = 0;
};

struct Snapshot {
  std::shared_ptr<const Deployment> deployment;
  Timestamp time{};
  /// What the rates are taken over.
  Duration span{};
  /// By component.
  std::vector<std::vector<TaskView>> tasks{};
  /// How long records have been read with no move of the job's least watermark.
  Duration watermarkStill{};

  [[nodiscard]] const Topology& topology() const { return deployment->job.topology; }
  [[nodiscard]] const TaskView& at(TaskId id) const { return tasks[id.component][id.task]; }
  /// Counts and rates of records are summed. The shares of time are those of the busiest task, and
  /// the watermark is the least that counts.
  [[nodiscard]] TaskView whole(std::size_t component) const;
  /// `out` is what the spouts have given, and `in` what the sinks have taken.
  [[nodiscard]] TaskView ends() const;

  /// Whether watermarks reach the component, or are made by it.
  [[nodiscard]] bool hasWatermark(std::size_t component) const;
  /// The sender that holds the task's watermark back. Nothing if it makes its own.
  [[nodiscard]] std::optional<TaskId> holderOf(TaskId id) const;
  /// For a task that makes watermarks from the splits of one spout's task: the slowest of those.
  [[nodiscard]] std::optional<SplitId> slowestSplit(TaskId id) const;
  /// The task with the job's least watermark.
  [[nodiscard]] std::optional<TaskId> furthestBehind() const;
  /// Follows `holderOf` to its end.
  [[nodiscard]] TaskId firstHolderOf(TaskId id) const;
  /// How far the watermark is behind the clock, if it has a time at all.
  [[nodiscard]] std::optional<Duration> lagOf(Timestamp watermark) const;
};

inline double secondsIn(Duration span) { return std::chrono::duration<double>{span}.count(); }

}  // namespace osprey::detail
