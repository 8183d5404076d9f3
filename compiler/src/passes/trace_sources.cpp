#include <osprey/detail/compiler/passes.hpp>

namespace osprey::detail {
namespace {

Dataflow dataflowFrom(const Node& source, const Settings& settings) {
  const bool skipsToPresent =
      source.canSkipToPresent && source.inputs.dataflow.guarantee == Guarantee::AtMostOnce;
  // Every process must come to the same plan, and only the launcher can see what its stdin is.
  const bool unknownToWorkers =
      settings.isMultiProcess() && source.runsIn == Node::RunsIn::Launcher;
  return {.bounded = source.bounded && !unknownToWorkers,
          .replayable = meets(source.promise.guarantee, Guarantee::AtLeastOnce) && !skipsToPresent};
}

}  // namespace

Graph traceSources(Graph graph, const Settings& settings) {
  for (Node& node : graph.nodes) {
    Dataflow& flow = node.inputs.dataflow;
    const std::optional<Guarantee> guarantee = flow.guarantee;
    flow =
        node.role == Node::Role::Source ? dataflowFrom(node, settings) : Dataflow{.bounded = true};
    flow.guarantee = guarantee;
    for (const Edge& edge : graph.edgesInto(node.id)) {
      const Dataflow& input = graph.at(edge.from).inputs.dataflow;
      flow.endless |= input.endless;
      flow.bounded &= input.bounded;
      flow.replayable &= input.replayable;
    }
    flow.endless |= node.endless;
    flow.bounded &= !flow.endless;
  }
  return graph;
}

}  // namespace osprey::detail
