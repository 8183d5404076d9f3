// Sums the counters of a job's tasks.
#pragma once

#include <osprey/runtime/report.hpp>
#include <osprey/runtime/stage.hpp>

#include "progress.hpp"

namespace osprey::detail {

/// Once every counter has been added, any thread may read it, while the tasks run.
class Tally {
 public:
  /// The topology and the counters must outlive the tally.
  explicit Tally(const Topology& topology);
  void add(std::size_t component, const Counters& counters);

  /// The user's operators. One that has a helper is credited with the records that the helper took.
  [[nodiscard]] std::vector<OperatorReport> operators() const;
  [[nodiscard]] Totals totals(Duration elapsed) const;
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  using Counter = std::atomic<std::uint64_t> Counters::*;
  [[nodiscard]] std::uint64_t sum(std::size_t component, Counter counter) const;

  const Topology* topology_;
  std::vector<std::vector<const Counters*>> counters_;  // by component
};

}  // namespace osprey::detail
