// Where the program has chosen no watermarks, no record may be dropped unnoticed. On bounded input
// the watermark waits for the end. On any other it ascends, and a late record fails the job.
#include <map>
#include <osprey/detail/compiler/passes.hpp>
#include <range/v3/view/reverse.hpp>

namespace osprey::detail {
namespace {

/// What the operators downstream of a node need of its records.
struct Demands {
  /// One of them would give a wrong result for a late record.
  bool completeInput = false;
  /// One of them depends on the order in which the records of different splits arrive.
  bool splitOrder = false;
  /// One of them is an `eventTime` whose watermark moves as the input is read.
  bool splitWatermarks = false;
  /// One of them is an `eventTime` that acts on silence.
  bool silence = false;
};

bool isEventTime(const Node& node) {
  return node.time.gives == TimeUse::Gives::Own && node.time.needsSplits;
}

bool dependsOnTimeOrder(const Node& node) {
  const bool hasTimers = node.time.needsEveryWatermark && node.time.needs == TimeUse::Needs::Times;
  return node.inputs.timed && (node.time.needsTimeOrder || hasTimers || node.inputs.stateTtl);
}

/// What a node needs of its input, given what those below it need of its output.
Demands demandsOf(const Node& node, Demands below) {
  const bool inherits = node.time.gives == TimeUse::Gives::Inherited;
  const bool sorts =
      node.inputs.inTimeOrder || (node.time.waitsForWatermark && !dependsOnTimeOrder(node));
  const bool passesOrderOn = node.ignoresOrder || isEventTime(node);
  return {
      .completeInput = node.time.needsCompleteInput || node.inputs.inTimeOrder ||
                       (inherits && below.completeInput),
      .splitOrder = !sorts && (!passesOrderOn || below.splitOrder),
      .splitWatermarks = isEventTime(node) ? !node.inputs.defersWatermark : below.splitWatermarks,
      .silence = below.silence || (isEventTime(node) && node.time.mayIdle)};
}

void planSources(Graph& graph) {
  std::map<NodeId, Demands> demands;
  for (Node& node : graph.nodes | ranges::views::reverse) {
    Demands below;
    for (const Edge& edge : graph.edgesOutOf(node.id)) {
      const Demands& next = demands[edge.to];
      below.completeInput |= next.completeInput && edge.holdsWatermark;
      below.splitOrder |= next.splitOrder && edge.output == 0;
      below.silence |= next.silence;
      below.splitWatermarks |= next.splitWatermarks;
    }
    Dataflow& flow = node.inputs.dataflow;
    node.inputs.defersWatermark =
        node.time.defaultWatermarks && flow.bounded && below.completeInput;
    flow.readsSplitStartsFirst = below.splitWatermarks && !below.splitOrder;
    flow.silenceIsWatched = below.silence;
    demands[node.id] = demandsOf(node, below);
  }
}

/// What is known of a stream's watermark from the nodes above it.
struct Watermark {
  /// The watermark comes from an `eventTime` for which the program has chosen no watermarks.
  bool byDefault = false;
  bool deferred = false;
  /// It is deferred, and no operator has since put the records in order.
  bool unsorted = false;
};

OnDrop actionOnDrop(const Graph& graph, const Node& node, const Watermark& input) {
  const bool dropsAreRead = !node.dropReason.empty() &&
                            std::ranges::count(graph.edgesOutOf(node.id), 1U, &Edge::output) > 0;
  if (dropsAreRead) return OnDrop::Nothing;
  return input.byDefault && !node.time.allowsLateness ? OnDrop::Fail : OnDrop::Warn;
}

void planConsumers(Graph& graph) {
  std::map<NodeId, Watermark> streams;
  for (Node& node : graph.nodes) {
    Watermark stream;
    for (const Edge& edge : graph.edgesInto(node.id)) {
      if (!edge.holdsWatermark || node.time.gives == TimeUse::Gives::Own) continue;
      const Watermark& input = streams[edge.from];
      stream.byDefault |= input.byDefault;
      stream.deferred |= input.deferred;
      stream.unsorted |= input.unsorted;
    }
    node.inputs.onDrop = actionOnDrop(graph, node, stream);
    // With no watermark to go by, its timers would otherwise fire only after all its records.
    if (stream.unsorted && dependsOnTimeOrder(node)) node.inputs.inTimeOrder = true;
    if (node.inputs.inTimeOrder || node.time.waitsForWatermark) stream.unsorted = false;

    if (node.time.gives == TimeUse::Gives::Own) {
      const bool defers = node.inputs.defersWatermark;
      stream = {node.time.defaultWatermarks, defers, defers};
    }
    node.inputs.defersWatermark = stream.deferred;
    streams[node.id] = node.time.gives == TimeUse::Gives::None ? Watermark{} : stream;
  }
}

}  // namespace

Graph planWatermarks(Graph graph) {
  planSources(graph);
  planConsumers(graph);
  return graph;
}

}  // namespace osprey::detail
