// A job at one parallelism: its plan and its counters. A rescale makes another.
#pragma once

#include <osprey/runtime/engine.hpp>

#include "tasks/board.hpp"

namespace osprey::detail {

/// By component, and then by task.
using Readout = std::vector<std::vector<Counts>>;

struct Deployment {
  explicit Deployment(JobSpec spec);

  /// Each operator of a stage is given the idle and blocked time of its thread.
  [[nodiscard]] Readout read() const;
  /// The row of the program's metrics for the threads, of any process, that are no task's.
  [[nodiscard]] std::vector<double> readOutside() const;
  /// The component with this label. Throws `UsageError` if there is none.
  [[nodiscard]] std::size_t find(const std::string& label) const;

  const JobSpec job;
  Board board{job.topology};
  /// A name for each component that no other has: a combiner's says whose it is.
  std::vector<std::string> labels;
};

}  // namespace osprey::detail
