#include <fmt/format.h>

#include <map>
#include <osprey/detail/compiler/passes.hpp>
#include <range/v3/view/reverse.hpp>

namespace osprey::detail {
namespace {

using Needs = TimeUse::Needs;
using Gives = TimeUse::Gives;

/// What is known of a stream from the nodes above it.
struct Upstream {
  const Node* untimed = nullptr;  // a node that leaves the stream with no event time
  const Node* retracting = nullptr;
  const Node* leavingStalePanes = nullptr;
  const Node* givingPartialPanes = nullptr;
  bool mayIdle = false;
};

void check(const Node& node, const Upstream& above) {
  if (above.untimed != nullptr && (node.time.needs == Needs::Times || node.inputs.inTimeOrder)) {
    throw Error{fmt::format(
        "{} needs event time, but the records from {} have none: call eventTime before it, or "
        "processingTime to go by the clock",
        node.name, above.untimed->name)};
  }
  if (above.retracting != nullptr && node.time.accumulates && !node.time.handlesRetractions) {
    throw Error{fmt::format(
        "{} would count the retractions from {} as new values. To aggregate its panes again, make "
        "them a changelog: changelog().regroup(f).running(...), or in a pipeline latest with "
        "deleteWhen: retraction, and then regroup",
        node.name, above.retracting->name)};
  }
  if (above.leavingStalePanes != nullptr && node.time.storesPanes) {
    throw Error{
        fmt::format("{} would keep the panes of windows that {} has since merged: give that window "
                    "Accumulation::Retracting",
                    node.name, above.leavingStalePanes->name)};
  }
  if (above.givingPartialPanes != nullptr && node.time.needsWholePanes) {
    throw Error{fmt::format(
        "{} would keep only the last of the partial panes that {} gives for a window: give that "
        "window Accumulation::Retracting",
        node.name, above.givingPartialPanes->name)};
  }
}

void addInput(Upstream& stream, const Edge& edge, const Upstream& input) {
  if (edge.holdsWatermark && input.untimed != nullptr) stream.untimed = input.untimed;
  if (edge.output == 0 && input.retracting != nullptr) stream.retracting = input.retracting;
  if (edge.output == 0 && input.leavingStalePanes != nullptr)
    stream.leavingStalePanes = input.leavingStalePanes;
  if (edge.output == 0 && input.givingPartialPanes != nullptr)
    stream.givingPartialPanes = input.givingPartialPanes;
  stream.mayIdle |= input.mayIdle;
}

void traceDown(Graph& graph) {
  std::map<NodeId, Upstream> streams;
  for (Node& node : graph.nodes) {
    Upstream stream{.untimed = node.role == Node::Role::Source ? &node : nullptr};
    for (const Edge& edge : graph.edgesInto(node.id)) {
      addInput(stream, edge, streams[edge.from]);
      node.inputs.simulated |= graph.at(edge.from).inputs.simulated;
    }
    check(node, stream);
    node.inputs.timed = stream.untimed == nullptr;
    // A partial result that came late could not be taken apart again for `dropped()`.
    if (stream.mayIdle && node.time.gives != Gives::None) node.preaggregation.reset();

    if (node.time.gives == Gives::Own) stream.untimed = nullptr;
    if (node.time.gives == Gives::None) stream.untimed = &node;
    if (node.time.handlesRetractions) stream.retracting = nullptr;
    if (node.time.retracts) stream.retracting = &node;
    if (node.time.accumulates) {
      stream.leavingStalePanes = node.time.leavesStalePanes ? &node : nullptr;
      stream.givingPartialPanes = node.time.givesPartialPanes ? &node : nullptr;
    }
    stream.mayIdle |= node.time.mayIdle;
    streams[node.id] = stream;
  }
}

void traceUp(Graph& graph) {
  for (Node& node : graph.nodes | ranges::views::reverse) {
    const Gives gives = node.time.gives;
    const bool timed = gives == Gives::Own || (gives == Gives::Inherited && node.inputs.timed);
    node.features.hasEventTime = timed;
    for (const Edge& edge : graph.edgesOutOf(node.id)) {
      const Node& next = graph.at(edge.to);
      const BatchFeatures passed =
          next.time.gives == Gives::Inherited ? next.features : BatchFeatures{};
      const bool reads = next.time.needs != Needs::Nothing || next.inputs.inTimeOrder;
      node.features.times |= timed && (reads || passed.times);
      node.features.everyWatermark |= next.time.needsEveryWatermark || passed.everyWatermark;
      node.features.silence |= next.time.needsSilence || next.features.silence;
      node.features.splits |= next.time.needsSplits || next.features.splits;
    }
  }
}

}  // namespace

Graph traceTime(Graph graph) {
  traceDown(graph);
  traceUp(graph);
  return graph;
}

}  // namespace osprey::detail
