#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <osprey/config/error.hpp>
#include <range/v3/view/reverse.hpp>

#include "passes/overrides.hpp"

namespace osprey::detail {
namespace {

/// A glob skips the operators that more tasks would break: a spout that would repeat its records,
/// and a sink whose callable assumes that it runs alone. It does match them if the program has
/// given them several tasks.
bool spreads(const std::string& pattern, const Node& node) {
  if (!matchesName(pattern, node)) return false;
  if (pattern == node.name) return true;
  const bool singleByDefault = node.role == Node::Role::Source
                                   ? node.defaultParallelism != Node::DefaultParallelism::OfJob
                                   : node.defaultParallelism == Node::DefaultParallelism::One;
  return node.whySingle.empty() && (!singleByDefault || node.givenParallelism.value_or(1) != 1);
}

std::size_t defaultParallelism(const Graph& graph, const Node& node, const Settings& settings) {
  if (node.defaultParallelism == Node::DefaultParallelism::One || !node.whySingle.empty()) return 1;
  if (node.defaultParallelism == Node::DefaultParallelism::OfJob) return settings.parallelism;
  std::size_t widest = 1;
  for (const Edge& edge : graph.edgesInto(node.id)) {
    widest = std::max(widest, graph.at(edge.from).parallelism);
  }
  return widest;
}

bool usesJobParallelism(const Graph& graph, const Node& node) {
  if (node.givenParallelism || node.defaultParallelism == Node::DefaultParallelism::One ||
      !node.whySingle.empty())
    return false;
  return node.defaultParallelism == Node::DefaultParallelism::OfJob ||
         std::ranges::any_of(graph.edgesInto(node.id), [&](const Edge& edge) {
           return graph.at(edge.from).usesJobParallelism;
         });
}

template <class Test>
bool allInputs(const Graph& graph, const Node& node, Test test) {
  return std::ranges::all_of(graph.edgesInto(node.id),
                             [&](const Edge& edge) { return test(graph, graph.at(edge.from)); });
}

bool hasEventTime(const Graph& graph, const Node& node) {
  if (node.time.gives != TimeUse::Gives::Inherited) return node.time.gives == TimeUse::Gives::Own;
  return node.role != Node::Role::Source && allInputs(graph, node, hasEventTime);
}

/// Whether the node gives each key's records from one task, in order, at any parallelism.
bool keepsKeyOrder(const Graph& graph, const Node& node) {
  if (node.role == Node::Role::Source || node.waitsForEnd)
    return node.partitionsByKey || node.waitsForEnd;
  return node.role != Node::Role::Grouping && !node.givenParallelism &&
         allInputs(graph, node, keepsKeyOrder);
}

/// The grouping that gives the node its key, or a step whose output is grouped already.
const Node& originOfKey(const Graph& graph, const Node& node) {
  const Edge edge = graph.edgesInto(node.id).front();
  const Node& from = graph.at(edge.from);
  const std::vector<Edge> above = graph.edgesInto(from.id);
  const bool passesKeyOn = from.isOperator() && !above.empty() && above.front().key == edge.key;
  return passesKeyOn ? originOfKey(graph, from) : from;
}

/// Whether streams are merged on the way to the node, and so arrive in no fixed order.
bool getsMergedStreams(const Graph& graph, const Node& node) {
  const std::vector<Edge> edges = graph.edgesInto(node.id);
  if (edges.size() == 1) return getsMergedStreams(graph, graph.at(edges.front().from));
  return !edges.empty() && std::ranges::none_of(edges, &Edge::input);
}

/// Finds the nodes that must run as one task so that a node downstream gets its records in order.
/// Maps each to that downstream node.
std::map<NodeId, const Node*> findOrdered(const Graph& graph) {
  std::map<NodeId, const Node*> ordered;
  for (const Node& node : graph.nodes | ranges::views::reverse) {
    if (!node.whyInOrder.empty()) ordered[node.id] = &node;
    if (node.needsKeyOrder && !hasEventTime(graph, node)) {
      const Node& origin = originOfKey(graph, node);
      if (!origin.isOperator() && getsMergedStreams(graph, origin)) {
        throw UsageError{fmt::format(
            "{} keeps each key's last record, but merged streams have no order. Give them event "
            "time, or processingTime to go by arrival, or read all the files with one source",
            node.name)};
      }
      for (const Edge& edge : graph.edgesInto(origin.id)) {
        if (!origin.isOperator() && !keepsKeyOrder(graph, graph.at(edge.from)))
          ordered[edge.from] = &node;
      }
    }
    if (!ordered.contains(node.id)) continue;
    for (const Edge& edge : graph.edgesInto(node.id)) ordered[edge.from] = ordered[node.id];
  }
  return ordered;
}

void makeSingle(Node& node, const Node& cause, std::vector<std::string>& warnings) {
  if (node.isOperator() && node.givenParallelism > 1) {
    warnings.push_back(fmt::format("{} runs as one task, since {} {}", node.name, cause.name,
                                   cause.needsKeyOrder
                                       ? "goes by the order of its input, which has no event time"
                                       : cause.whyInOrder));
  }
  node.givenParallelism = 1;
}

}  // namespace

Graph applySettings(Graph graph, const Settings& settings, std::vector<std::string>& warnings) {
  const std::map<NodeId, const Node*> ordered = findOrdered(graph);
  for (Node& node : graph.nodes) {
    if (const auto* rule = overrideFor(node, settings.parallelismOverrides, spreads)) {
      node.givenParallelism = static_cast<std::int64_t>(rule->value);
    }
    if (ordered.contains(node.id)) makeSingle(node, *ordered.at(node.id), warnings);
    node.parallelism = node.givenParallelism ? static_cast<std::size_t>(*node.givenParallelism)
                                             : defaultParallelism(graph, node, settings);
    node.usesJobParallelism = usesJobParallelism(graph, node);
  }
  for (const auto& rule : settings.parallelismOverrides) {
    if (std::ranges::any_of(graph.nodes, std::bind_front(spreads, rule.pattern))) continue;
    warnings.push_back(
        fmt::format("{}: the pattern '{}' matches no operator that can be spread; {}", rule.origin,
                    rule.pattern, suggestOperator(rule.pattern, graph)));
  }
  return graph;
}

}  // namespace osprey::detail
