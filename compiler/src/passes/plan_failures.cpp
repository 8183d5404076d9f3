#include <osprey/detail/compiler/passes.hpp>

namespace osprey::detail {

Graph planFailures(Graph graph) {
  for (const Edge& edge : graph.edges) {
    Node& from = graph.at(edge.from);
    from.inputs.failuresAreRead |= from.inputs.isAsync && edge.output + 1 == from.outputs.size();
  }
  return graph;
}

}  // namespace osprey::detail
