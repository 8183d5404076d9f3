// The sources of an operator's records wait until the operator has read its rules, so nothing has
// to be buffered. A source that also feeds the rules cannot wait, and nor can a `TestStream`, whose
// script may have the rules after its records. The operator then buffers that source's records.
#include <osprey/detail/compiler/passes.hpp>
#include <set>

namespace osprey::detail {
namespace {

enum class Follow : bool { RecordsOnly, ControlToo };

/// Adds the node and all that feed it.
void addUpstream(const Graph& graph, NodeId id, Follow follow, std::set<NodeId>& visited) {
  if (!visited.insert(id).second) return;
  for (const Edge& edge : graph.edgesInto(id)) {
    if (edge.holdsWatermark || follow == Follow::ControlToo)
      addUpstream(graph, edge.from, follow, visited);
  }
}

}  // namespace

Graph planBroadcasts(Graph graph) {
  std::set<NodeId> consumers;
  std::set<NodeId> feedControl;
  for (Edge& edge : graph.edges) {
    edge.readFirst = !edge.holdsWatermark && (graph.at(edge.from).inputs.dataflow.bounded ||
                                              graph.at(edge.to).inputs.readyAfter);
    if (!edge.readFirst) continue;
    consumers.insert(edge.to);
    addUpstream(graph, edge.from, Follow::ControlToo, feedControl);
  }
  for (const NodeId consumer : consumers) {
    std::set<NodeId> feedRecords;
    addUpstream(graph, consumer, Follow::RecordsOnly, feedRecords);
    for (const NodeId id : feedRecords) {
      if (graph.at(id).role != Node::Role::Source) continue;
      if (feedControl.contains(id) || graph.at(id).inputs.simulated) {
        graph.at(consumer).inputs.heldForBroadcast = true;
      } else {
        graph.at(id).waitsForBroadcastTo.push_back(consumer);
      }
    }
  }
  return graph;
}

}  // namespace osprey::detail
