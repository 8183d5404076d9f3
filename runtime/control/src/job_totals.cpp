#include "control/job_totals.hpp"

#include <fmt/format.h>

namespace osprey::detail {

JobTotals::JobTotals(const Deployment& deployment, JobTotals earlier)
    : JobTotals{std::move(earlier)} {
  const Topology& topology = deployment.job.topology;
  const std::vector<Component>& components = topology.components;
  const auto own =
      std::ranges::count_if(components, [](const Component& each) { return !each.combinerFor; });
  operators_.resize(own);
  unread_.resize(own);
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
    OperatorReport& report = operators_[owner];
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
      unread_[i] += task.unread;
      report.tasks.push_back({task.in, task.out, task.dropped, task.queued, task.busy, task.idle,
                              task.blocked, task.watermark, task.stateBytes, records.late,
                              records.bad, task.stateKeys, task.stateMemoryBytes,
                              task.stateDiskBytes});
    }
  }
}

std::vector<MetricReport> JobTotals::metrics(const MetricRegistry& metricRegistry) const {
  const std::vector<double> outside = metricRegistry.readSharedRow();
  std::vector<MetricReport> reports;
  for (const MetricSpec& each : metricRegistry.all()) {
    const auto cell = [&](std::size_t at) {
      return cells_[each.first + at] + outside[each.first + at];
    };
    reports.push_back({each.name, cell(MetricSpec::value),
                       static_cast<std::uint64_t>(cell(MetricSpec::updates))});
  }
  return reports;
}

ProgressTotals JobTotals::totals(const Topology& topology, Duration elapsed) const {
  ProgressTotals totals{.elapsed = elapsed};
  for (std::size_t i = 0; i < operators_.size(); ++i) {
    if (topology.components[i].isSpout()) totals.read += operators_[i].recordsOut;
    if (topology.components[i].isSink()) totals.written += operators_[i].recordsIn;
    totals.late += operators_[i].recordsLate;
    totals.bad += operators_[i].recordsBad;
  }
  return totals;
}

std::vector<std::string> JobTotals::warnings(const Topology& topology) const {
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < operators_.size(); ++i) {
    const std::uint64_t unread = unread_[i];
    if (unread == 0) continue;
    const Component& component = topology.components[i];
    const std::string records = fmt::format("{} record{}", unread, unread == 1 ? "" : "s");
    const bool dropped = !component.dropReason.empty() && unread == operators_[i].recordsDropped;
    warnings.push_back(
        dropped
            ? fmt::format("{} dropped {} {}", component.name, records, component.dropReason)
            : fmt::format("{} sent {} to an output that nothing reads", component.name, records));
  }
  return warnings;
}

}  // namespace osprey::detail
