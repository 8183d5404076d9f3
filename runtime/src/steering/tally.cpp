#include "steering/tally.hpp"

#include <fmt/format.h>

namespace osprey::detail {

std::uint64_t Tally::sum(std::size_t component, Counter counter) const {
  std::uint64_t total = 0;
  for (std::size_t task = 0; task < topology_->components[component].parallelism; ++task) {
    total += board_->counters(component, task).*counter;
  }
  return total;
}

std::vector<OperatorReport> Tally::operators() const {
  const std::vector<Component>& components = topology_->components;
  std::vector<OperatorReport> reports;
  for (std::size_t i = 0; i < components.size(); ++i) {
    if (components[i].helps) continue;
    std::optional<std::uint64_t> helped;
    for (std::size_t helper = 0; helper < components.size(); ++helper) {
      if (components[helper].helps == i) helped = helped.value_or(0) + sum(helper, &Counters::in);
    }
    reports.push_back({components[i].name, components[i].parallelism,
                       helped.value_or(sum(i, &Counters::in)), sum(i, &Counters::out),
                       sum(i, &Counters::dropped)});
  }
  return reports;
}

Totals Tally::totals(Duration elapsed) const {
  Totals totals{.elapsed = elapsed};
  for (std::size_t i = 0; i < topology_->components.size(); ++i) {
    if (topology_->components[i].isSpout()) totals.read += sum(i, &Counters::out);
    if (topology_->components[i].isSink()) totals.written += sum(i, &Counters::in);
  }
  return totals;
}

std::vector<std::string> Tally::warnings() const {
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < topology_->components.size(); ++i) {
    const std::uint64_t unread = sum(i, &Counters::unread);
    if (unread == 0) continue;
    const Component& component = topology_->components[i];
    const std::string records = fmt::format("{} record{}", unread, unread == 1 ? "" : "s");
    const bool dropped = !component.dropsBecause.empty() && unread == sum(i, &Counters::dropped);
    warnings.push_back(
        dropped
            ? fmt::format("{} dropped {} {}", component.name, records, component.dropsBecause)
            : fmt::format("{} sent {} to an output that nothing reads", component.name, records));
  }
  return warnings;
}

}  // namespace osprey::detail
