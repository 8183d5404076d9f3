#include <osprey/detail/compiler/passes.hpp>

namespace osprey::detail {
namespace {

bool needsCombiner(const Graph& graph, const Node& node, const Preaggregation& halves,
                   bool encodes) {
  if (node.inputs.inTimeOrder || (encodes && halves.partial->encode == nullptr)) return false;
  if (halves.losesTimes && node.inputs.timed) return false;
  std::size_t senders = 0;
  for (const Edge& edge : graph.edgesInto(node.id)) {
    const bool isKeyed = edge.grouping == Grouping::Key || edge.grouping == Grouping::Global;
    if (!isKeyed && node.role != Node::Role::Sink) return false;
    senders += graph.at(edge.from).parallelism;
  }
  // Records from several senders arrive in no set order anyway. From one, they arrive in its order,
  // and a floating-point result must stay the one that this order gives.
  return senders > 1 || (node.parallelism > 1 && !halves.rounds);
}

void insertCombiners(Graph& graph, NodeId id, const Preaggregation& halves) {
  const Inputs inputs = graph.at(id).inputs;
  // The node keeps its former factory, so that the user's code in it is released with the job.
  if (std::optional<Preaggregation>& own = graph.at(id).preaggregation; own && own->merger)
    std::swap(graph.at(id).factory, own->merger);
  graph.at(id).inputs.keys = {halves.partialKey};
  graph.at(id).inputs.combined = true;
  const bool isSink = graph.at(id).role == Node::Role::Sink;
  if (isSink) graph.at(id).inputs.types = {halves.partial};
  std::vector<Edge> edges;
  for (Edge edge : graph.edges) {
    if (edge.to == id) {
      const Node& combiner =
          graph.add({.kind = isSink ? "FormatProducer" : "CombineProducer",
                     .signature = graph.at(id).signature,
                     .name = graph.at(id).name,
                     .addedAt = graph.at(id).addedAt,
                     .parallelism = graph.at(edge.from).parallelism,
                     .usesJobParallelism = graph.at(edge.from).usesJobParallelism,
                     .factory = halves.combiner,
                     .outputs = {halves.partial},
                     .inputs = {.keys = inputs.keys,
                                .types = inputs.types,
                                .timed = inputs.timed,
                                .simulated = graph.at(edge.from).inputs.simulated,
                                .defersWatermark = inputs.defersWatermark},
                     .features = graph.at(edge.from).features,
                     .combinerFor = id});
      edges.push_back({.from = edge.from, .output = edge.output, .to = combiner.id});
      edge.from = combiner.id;
      edge.output = 0;
      if (edge.key) edge.key = halves.partialKey;
      if (isSink && edge.grouping == Grouping::Key) edge.grouping = Grouping::Shuffle;
    }
    edges.push_back(std::move(edge));
  }
  graph.edges = std::move(edges);
}

}  // namespace

Graph preaggregate(Graph graph, bool encodes) {
  const Graph before = graph;
  for (const Node& node : before.nodes) {
    if (node.preaggregation && needsCombiner(before, node, *node.preaggregation, encodes)) {
      insertCombiners(graph, node.id, *node.preaggregation);
    }
  }
  return graph;
}

}  // namespace osprey::detail
