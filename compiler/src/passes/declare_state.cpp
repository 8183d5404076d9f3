#include <fmt/format.h>

#include <osprey/compiler/passes.hpp>

namespace osprey::detail {

Graph declareState(Graph graph, const CheckpointSettings& checkpoints) {
  for (Node& node : graph.nodes) {
    Recovery& recovery = node.recovery;
    recovery.kind = node.kind;
    recovery.named = node.givenName.has_value();
    if (node.factory) recovery.state = node.factory->state(node.inputs);
    if (node.inputs.inTimeOrder) declareHeldRecords(node.inputs, recovery.state);
    if (recovery.state.unsavable.empty()) continue;
    if (!checkpoints.on() && checkpoints.savepoint.empty()) continue;
    throw Error{fmt::format(
        "{} cannot be checkpointed, since it keeps values of type {}, which is not encodable. See "
        "whether that needs OSPREY_FIELDS or an osprey::Codec",
        node.name, recovery.state.unsavable)};
  }
  return graph;
}

}  // namespace osprey::detail
