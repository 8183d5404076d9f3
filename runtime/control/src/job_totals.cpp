#include "control/job_totals.hpp"

#include <fmt/format.h>

namespace osprey::detail {

JobTotals::JobTotals(const Deployment& deployment, const JobTotals& earlier)
    : metricRegistry_{deployment.job.topology.metricRegistry} {
  const Topology& topology = deployment.job.topology;
  const std::vector<Component>& components = topology.components;
  for (const Component& component : components) {
    if (component.combinerFor) continue;
    const auto before =
        std::ranges::find(earlier.operators_, component.name,
                          [](const OperatorTotals& each) { return each.report.name; });
    OperatorTotals& own =
        operators_.emplace_back(before == earlier.operators_.end() ? OperatorTotals{} : *before);
    own.isSpout = component.isSpout();
    own.isSink = component.isSink();
    own.dropReason = component.dropReason;
  }
  std::ranges::copy(earlier.cellsOf(*metricRegistry_), std::back_inserter(cells_));
  cells_.resize(topology.metricRegistry->cells());
  for (const MetricSpec& each : topology.metricRegistry->all()) {
    if (each.kind == MetricSpec::Kind::Gauge) cells_[each.first + MetricSpec::value] = 0;
  }
  const auto addCells = [this](const auto& row) {
    std::ranges::transform(cells_, row, cells_.begin(), std::plus<double>{});
  };
  addCells(deployment.sharedCounters.outside());

  const AllCounts reading = deployment.read();
  for (std::size_t i = 0; i < components.size(); ++i) {
    const std::size_t owner = components[i].combinerFor.value_or(i);
    OperatorReport& report = operators_[owner].report;
    for (const Counts& task : reading[i]) {
      addCells(task.cells);
      if (!components[i].inputs.combined) report.recordsIn += task.in;
    }
    if (owner != i) continue;
    report.name = components[i].name;
    report.parallelism = components[i].parallelism;
    report.tasks.clear();
    for (const Counts& task : reading[i]) {
      report.recordsOut += task.out;
      report.recordsDropped += task.dropped;
      const RecordCounts records = recordsOf(components[i], task);
      report.recordsLate += records.late;
      report.recordsBad += records.bad;
      operators_[i].unread += task.unread;
      report.tasks.push_back({task.in, task.out, task.dropped, task.queued, task.busy, task.idle,
                              task.blocked, task.watermark, task.stateBytes, records.late,
                              records.bad, task.stateKeys, task.stateMemoryBytes,
                              task.stateDiskBytes});
    }
  }
}

std::vector<OperatorReport> JobTotals::operators() const {
  std::vector<OperatorReport> reports;
  for (const OperatorTotals& each : operators_) reports.push_back(each.report);
  return reports;
}

std::vector<MetricReport> JobTotals::metrics() const {
  const std::vector<double> outside = metricRegistry_->readSharedRow();
  std::vector<MetricReport> reports;
  for (const MetricSpec& each : metricRegistry_->all()) {
    const auto cell = [&](std::size_t at) {
      return cells_[each.first + at] + outside[each.first + at];
    };
    reports.push_back({each.name, cell(MetricSpec::value),
                       static_cast<std::uint64_t>(cell(MetricSpec::updates))});
  }
  return reports;
}

ProgressTotals JobTotals::totals(Duration elapsed) const {
  ProgressTotals totals{.elapsed = elapsed};
  for (const OperatorTotals& each : operators_) {
    if (each.isSpout) totals.read += each.report.recordsOut;
    if (each.isSink) totals.written += each.report.recordsIn;
    totals.late += each.report.recordsLate;
    totals.bad += each.report.recordsBad;
  }
  return totals;
}

std::vector<std::string> JobTotals::warnings() const {
  std::vector<std::string> warnings;
  for (const OperatorTotals& each : operators_) {
    if (each.unread == 0) continue;
    const std::string& name = each.report.name;
    const std::string records =
        fmt::format("{} record{}", each.unread, each.unread == 1 ? "" : "s");
    const bool dropped = !each.dropReason.empty() && each.unread == each.report.recordsDropped;
    warnings.push_back(
        dropped ? fmt::format("{} dropped {} {}", name, records, each.dropReason)
                : fmt::format("{} sent {} to an output that nothing reads", name, records));
  }
  return warnings;
}

}  // namespace osprey::detail
