#include <osprey/compiler/passes.hpp>

namespace osprey::detail {

Graph chain(Graph graph) {
  for (Edge& edge : graph.edges) {
    // Between two single tasks a grouping has nothing to decide. A shuffle there was asked for by
    // name, and is how a user starts a new thread.
    const bool single = graph.at(edge.from).parallelism == 1 && graph.at(edge.to).parallelism == 1;
    const bool staysOnTask =
        edge.grouping == Grouping::Forward || (single && edge.grouping != Grouping::Shuffle);
    edge.chained = staysOnTask && graph.edgesInto(edge.to).size() == 1;
  }
  return graph;
}

}  // namespace osprey::detail
