#include <fmt/format.h>

#include <map>
#include <osprey/detail/compiler/passes.hpp>

namespace osprey::detail {
namespace {

using enum Guarantee;

/// The guarantee that a stream has when its job is resumed.
struct StreamGuarantee {
  DeclaredGuarantee promise;
  /// A node upstream that may emit again what it emitted after the checkpoint.
  const Node* replaying = nullptr;
};

void weaken(DeclaredGuarantee& promise, const DeclaredGuarantee& by) {
  if (meets(by.guarantee, promise.guarantee)) return;
  promise.guarantee = weakest(promise.guarantee, by.guarantee);
  promise.reason += (promise.reason.empty() || by.reason.empty() ? "" : ", and ") + by.reason;
}

/// A sink can repeat its output only if a node upstream replays records.
DeclaredGuarantee sinkPromise(DeclaredGuarantee own, const Node* replaying, Guarantee asked) {
  if (meets(own.guarantee, AtMostOnce)) return own;
  if (replaying == nullptr)
    return own.guarantee == None ? DeclaredGuarantee{AtMostOnce, own.reason} : DeclaredGuarantee{};
  if (asked == AtMostOnce)
    own.reason += fmt::format(", and {} has no present to go on from", replaying->name);
  return own;
}

Guarantee askedOf(const Node& node) { return node.inputs.dataflow.guarantee.value_or(ExactlyOnce); }

// Each of the next three returns what the node alone promises, and updates the stream.
DeclaredGuarantee traceSource(Node& node, StreamGuarantee& stream) {
  if (askedOf(node) == AtMostOnce && node.canSkipToPresent)
    node.promise = {AtMostOnce, "it goes on from the present"};
  const Guarantee given = node.promise.guarantee;
  if (given != AtMostOnce) stream.replaying = &node;
  stream.promise = {given, fmt::format("{} promises {}", node.name, nameOf(given))};
  return node.promise;
}

DeclaredGuarantee traceStep(const Node& node, StreamGuarantee& stream) {
  const Guarantee asked = askedOf(node);
  const bool hasState = !node.recovery.state.empty();
  if (hasState || (asked == AtLeastOnce && !node.guaranteeOrigin.empty()))
    weaken(stream.promise, {asked, fmt::format("{} is {}", node.name, nameOf(asked))});
  // A window that was open at the checkpoint gives its pane again, for example.
  if (hasState && asked != AtMostOnce) stream.replaying = &node;
  return node.promise;
}

DeclaredGuarantee traceSink(Node& node, StreamGuarantee& stream) {
  const Guarantee asked = askedOf(node);
  if (node.inputs.isAsync && asked != AtMostOnce) stream.replaying = &node;  // it saves its calls
  DeclaredGuarantee own = node.promise;
  if (node.truncatesOutput && !node.inputs.dataflow.replayable)
    own = {AtLeastOnce, "it keeps all its output, of which some could not be made again"};
  // What a held sink does comes after the checkpoint, so it can neither be saved nor be passed on.
  const bool canBeHeld = !node.truncatesOutput && node.outputs.empty();
  node.inputs.heldForCheckpoint = asked == AtMostOnce && !node.guaranteeOrigin.empty() &&
                                  canBeHeld && stream.replaying != nullptr &&
                                  !meets(own.guarantee, AtMostOnce);
  own = node.inputs.heldForCheckpoint
            ? DeclaredGuarantee{AtMostOnce, "it gets each record once a checkpoint covers it"}
            : sinkPromise(own, stream.replaying, asked);
  if (!node.outputs.empty() && asked == AtMostOnce && !meets(own.guarantee, asked))
    own.reason = "its failures are read, so it cannot wait for a checkpoint before it sends";
  node.promise = {asked, node.inputs.heldForCheckpoint ? own.reason : ""};
  weaken(node.promise, own);
  weaken(node.promise, stream.promise);
  return own;
}

}  // namespace

Graph traceGuarantees(Graph graph, std::vector<std::string>& warnings) {
  std::map<NodeId, StreamGuarantee> streams;
  for (Node& node : graph.nodes) {
    StreamGuarantee& stream = streams[node.id];
    for (const Edge& edge : graph.edgesInto(node.id)) {
      weaken(stream.promise, streams[edge.from].promise);
      if (stream.replaying == nullptr) stream.replaying = streams[edge.from].replaying;
    }
    const DeclaredGuarantee input = stream.promise;
    const DeclaredGuarantee own = node.role == Node::Role::Source ? traceSource(node, stream)
                                  : node.role == Node::Role::Sink ? traceSink(node, stream)
                                                                  : traceStep(node, stream);
    const Guarantee asked = askedOf(node);
    for (const DeclaredGuarantee& limit : {own, input}) {
      if (node.guaranteeOrigin.empty() || meets(limit.guarantee, asked)) continue;
      throw UsageError{fmt::format("{} cannot be {}, as {} asks, since {}", node.name,
                                   nameOf(asked), node.guaranteeOrigin, limit.reason)};
    }
    if (meets(own.guarantee, asked)) continue;
    warnings.push_back(fmt::format("{} promises {} and not {}, since {}", node.name,
                                   nameOf(own.guarantee), nameOf(asked), own.reason));
  }
  return graph;
}

}  // namespace osprey::detail
