// Sums the counters of a job's tasks.
#pragma once

#include <osprey/runtime/report.hpp>

#include "steering/progress.hpp"
#include "tasks/board.hpp"

namespace osprey::detail {

/// Any thread may read it, while the tasks run.
class Tally {
 public:
  /// The arguments must outlive the tally.
  Tally(const Topology& topology, const Board& board) : topology_{&topology}, board_{&board} {}

  /// The user's operators. One that has a helper is credited with the records that the helper took.
  [[nodiscard]] std::vector<OperatorReport> operators() const;
  [[nodiscard]] Totals totals(Duration elapsed) const;
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  using Counter = std::atomic<std::uint64_t> Counters::*;
  [[nodiscard]] std::uint64_t sum(std::size_t component, Counter counter) const;

  const Topology* topology_;
  const Board* board_;
};

}  // namespace osprey::detail
