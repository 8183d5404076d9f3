#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <osprey/detail/compiler/passes.hpp>

namespace osprey::detail {
namespace {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error{fmt::format(format, std::forward<Arguments>(arguments)...)};
}

void checkNames(const Graph& graph) {
  std::map<std::string_view, const Node*> seen;
  for (const Node& node : graph.nodes) {
    const auto isControl = [](unsigned char letter) { return letter < ' '; };
    if (node.name.empty() || std::ranges::any_of(node.name, isControl)) {
      refuse("{}_{} is named {:?}: a name must be one line of text", node.kind, node.id, node.name);
    }
    if (const auto [first, isNew] = seen.emplace(node.name, &node); !isNew) {
      refuse("two operators are named '{}': {}_{} and {}_{}", node.name, first->second->kind,
             first->second->id, node.kind, node.id);
    }
  }
}

void checkArguments(const Node& node) {
  if (!node.argumentError.empty()) refuse("{}: {}", node.name, node.argumentError);
  if (node.inputs.inTimeOrder && !node.isOperator()) {
    refuse("{} follows inTimeOrder, which must come right before a step", node.name);
  }
  if (!node.inputs.stateTtl) return;
  if (!node.time.expiresState) {
    refuse(
        "{} follows stateTtl, which must come right before mapWithState, process, latest or a "
        "count window",
        node.name);
  }
  if (node.inputs.stateTtl <= Duration::zero())
    refuse("{}: stateTtl must be above zero", node.name);
}

void checkParallelism(const Node& node) {
  if (!node.isOperator() || !node.givenParallelism) return;
  const std::int64_t given = *node.givenParallelism;
  if (given < 1 || std::cmp_greater(given, maxParallelism)) {
    refuse("{} has parallelism {}: it must be from 1 to {}", node.name, given, maxParallelism);
  }
  if (given > 1 && !node.whySingle.empty()) {
    refuse("{} has parallelism {} but can only be one task, since {}", node.name, given,
           node.whySingle);
  }
}

void checkConsumers(const Graph& graph, const Node& node) {
  const std::vector<Edge> edges = graph.edgesOutOf(node.id);
  if (edges.empty() && node.role != Node::Role::Sink) {
    refuse("the stream from {} reaches no sink: end it with forEach, print, collect or to",
           node.name);
  }
  for (std::size_t output = 0; output < node.outputs.size(); ++output) {
    if (node.outputs[output]->copyable) continue;
    const auto consumers = std::ranges::count(edges, output, &Edge::output);
    if (consumers > 1) {
      refuse("the stream from {} has {} consumers, but its records of type {} cannot be copied",
             node.name, consumers, node.outputs[output]->name());
    }
    if (node.grouping == Grouping::Broadcast) {
      refuse("{} broadcasts records of type {}, which cannot be copied", node.name,
             node.outputs[output]->name());
    }
  }
}

void checkEnds(const Graph& graph) {
  std::map<NodeId, const Node*> endlessSourceOf;
  for (const Node& node : graph.nodes) {
    if (node.endless) endlessSourceOf[node.id] = &node;
    for (const Edge& edge : graph.edgesInto(node.id)) {
      if (endlessSourceOf.contains(edge.from))
        endlessSourceOf[node.id] = endlessSourceOf[edge.from];
    }
    if (node.waitsForEnd && endlessSourceOf.contains(node.id)) {
      refuse("{} waits for the end of its input, but {} is endless: add a window or a trigger",
             node.name, endlessSourceOf[node.id]->name);
    }
  }
}

}  // namespace

Graph validate(Graph graph) {
  if (graph.nodes.empty()) refuse("the pipeline is empty: start one with from or generate");
  checkNames(graph);
  for (const Node& node : graph.nodes) {
    checkArguments(node);
    checkParallelism(node);
    checkConsumers(graph, node);
  }
  checkEnds(graph);
  return graph;
}

}  // namespace osprey::detail
