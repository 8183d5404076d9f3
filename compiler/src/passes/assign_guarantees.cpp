#include <fmt/format.h>

#include <algorithm>
#include <range/v3/view/reverse.hpp>
#include <set>

#include "passes/overrides.hpp"

namespace osprey::detail {

Graph assignGuarantees(Graph graph, const Settings& settings) {
  for (const auto& rule : settings.guaranteeOverrides) {
    if (std::ranges::any_of(graph.nodes, std::bind_front(matchesName, rule.pattern))) continue;
    throw UsageError{fmt::format("{}: the pattern '{}' matches no operator; {}", rule.origin,
                                 rule.pattern, suggestOperator(rule.pattern, graph))};
  }
  // An operator that is set to get no repeats needs aligned barriers in all operators before it.
  std::set<NodeId> mustAlign;
  for (Node& node : graph.nodes | ranges::views::reverse) {
    const auto* rule = overrideFor(node, settings.guaranteeOverrides, matchesName);
    Guarantee guarantee = rule == nullptr ? settings.checkpoint.guarantee : rule->value;
    if (rule != nullptr) node.guaranteeOrigin = rule->origin;
    const bool isNamed = rule != nullptr && rule->pattern == node.name;
    if (guarantee == Guarantee::AtLeastOnce && mustAlign.contains(node.id) && !isNamed)
      guarantee = Guarantee::ExactlyOnce;
    node.inputs.dataflow.guarantee = guarantee;
    if (mustAlign.contains(node.id) || (rule != nullptr && guarantee != Guarantee::AtLeastOnce)) {
      for (const Edge& edge : graph.edgesInto(node.id)) mustAlign.insert(edge.from);
    }
  }
  return graph;
}

}  // namespace osprey::detail
