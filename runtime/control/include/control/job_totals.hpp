// Sums the counters of a job's tasks, across rescales and changes of its plan.
#pragma once

#include "control/deployment.hpp"
#include "control/progress.hpp"

namespace osprey::detail {

/// The totals at one moment.
class JobTotals {
 public:
  JobTotals() = default;
  /// Adds the deployment's counts to those that the `earlier` deployments have for operators of the
  /// same names. Metrics start from zero with each plan.
  JobTotals(const Deployment& deployment, const JobTotals& earlier);

  /// A report for each of the user's operators. The input of a combiner counts as the input of its
  /// operator.
  [[nodiscard]] std::vector<OperatorReport> operators() const;
  [[nodiscard]] std::vector<MetricReport> metrics() const;
  /// The cells of the user-defined metrics. A gauge has its latest value. Empty unless they have
  /// been summed for the plan of this registry.
  [[nodiscard]] std::span<const double> cellsOf(const MetricRegistry& metricRegistry) const {
    return &metricRegistry == metricRegistry_.get() ? cells_ : std::span<const double>{};
  }
  [[nodiscard]] ProgressTotals totals(Duration elapsed) const;
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct OperatorTotals {
    OperatorReport report{};
    std::uint64_t unread = 0;
    bool isSpout = false;
    bool isSink = false;
    std::string dropReason{};
  };

  /// By component. Combiners come last in the topology, and have no entry.
  std::vector<OperatorTotals> operators_;
  std::shared_ptr<const MetricRegistry> metricRegistry_;
  std::vector<double> cells_;
};

}  // namespace osprey::detail
