#include <fmt/format.h>

#include <osprey/detail/compiler/passes.hpp>

namespace osprey::detail {

Graph nameOperators(Graph graph) {
  for (Node& node : graph.nodes) {
    if (!node.isOperator()) node.givenName.reset();
    if (node.assists && !node.givenName) {
      const auto& [main, suffix] = *node.assists;
      if (const auto& name = graph.at(main).givenName) node.givenName = *name + '/' + suffix;
    }
    node.name = node.givenName.value_or(fmt::format("{}_{}", node.kind, node.id));
  }
  return graph;
}

}  // namespace osprey::detail
