#include <algorithm>
#include <osprey/detail/compiler/passes.hpp>
#include <osprey/detail/compiler/plan.hpp>
#include <range/v3/range/conversion.hpp>
#include <range/v3/view/transform.hpp>

namespace osprey::detail {
namespace {

std::vector<std::vector<NodeId>> findStages(const Graph& graph) {
  std::vector<std::vector<NodeId>> stages;
  for (const Node& head : graph.nodes) {
    if (std::ranges::any_of(graph.edgesInto(head.id), &Edge::chained)) continue;
    std::vector<NodeId>& members = stages.emplace_back(1, head.id);
    for (std::size_t i = 0; i < members.size(); ++i) {
      for (const Edge& edge : graph.edgesOutOf(members[i])) {
        if (edge.chained) members.push_back(edge.to);
      }
    }
  }
  return stages;
}

std::vector<std::shared_ptr<OperatorFactory>> otherFactoriesOf(const Node& node) {
  if (!node.preaggregation) return {};
  std::vector factories{node.preaggregation->combiner, node.preaggregation->merger};
  std::erase(factories, nullptr);
  return factories;
}

}  // namespace

Plan compile(Graph graph, const Settings& settings) {
  Plan plan;
  std::vector<std::string>& warnings = plan.warnings;
  const CheckpointSettings& checkpoints = settings.checkpoint;
  plan.written =
      checkFiles(validate(applySettings(nameOperators(removeNeedlessChecks(std::move(graph))),
                                        settings, warnings)),
                 checkpoints);
  plan.resources = gatherResources(plan.written);
  plan.expanded = planFailures(traceTime(fuseGroupings(expandMerges(plan.written))));
  plan.expanded = traceSources(assignGuarantees(std::move(plan.expanded), settings), settings);
  plan.expanded = traceFields(std::move(plan.expanded), settings);
  plan.expanded = declareState(planBroadcasts(planWatermarks(std::move(plan.expanded))), settings);
  if (checkpoints.on()) {
    plan.expanded = traceGuarantees(std::move(plan.expanded), warnings);
    plan.checkpointed = true;
  }
  plan.staged = settings.preaggregation ? preaggregate(plan.expanded, settings.isMultiProcess())
                                        : plan.expanded;
  plan.workers = settings.workers.count;
  plan.isolatesTasks = settings.engine.isolatesTasks;
  std::vector<std::string> aboutWorkers;
  plan.staged = plan.isolatesTasks ? place(std::move(plan.staged), 1, aboutWorkers)
                                   : place(std::move(plan.staged), plan.workers, warnings);
  if (settings.chaining) plan.staged = chain(std::move(plan.staged));
  if (plan.isolatesTasks) checkStageBoundaries(plan.staged);
  plan.stages = findStages(plan.staged);
  return plan;
}

Topology emitTopology(const Plan& plan) {
  const Graph& graph = plan.staged;
  const auto indexOf = [&](NodeId id) -> std::size_t { return &graph.at(id) - graph.nodes.data(); };
  Topology topology;
  for (const Node& node : graph.nodes) {
    topology.components.push_back(
        {.name = node.name,
         .parallelism = node.parallelism,
         .factory = node.factory,
         .otherFactories = otherFactoriesOf(node),
         .outputs = node.outputs,
         .tickInterval = node.tickInterval,
         .inputs = node.inputs,
         .features = node.features,
         .assignsTime = node.time.gives == TimeUse::Gives::Own,
         .dropReason = node.dropReason,
         .combinerFor = node.combinerFor ? std::optional{indexOf(*node.combinerFor)} : std::nullopt,
         .placement = node.placement,
         .recovery = node.recovery,
         .needsLauncher =
             node.returnsRecords || (node.staysInLauncher() && node.role == Node::Role::Source),
         .kind = node.kind,
         .signature = node.signature,
         .usesJobParallelism = node.usesJobParallelism,
         .addedAt = node.addedAt,
         .waitsForBroadcastTo =
             node.waitsForBroadcastTo | ranges::views::transform(indexOf) | ranges::to_vector});
  }
  for (const Edge& edge : graph.edges) {
    topology.links.push_back({.from = indexOf(edge.from),
                              .output = edge.output,
                              .to = indexOf(edge.to),
                              .input = edge.input,
                              .grouping = edge.grouping,
                              .key = edge.key,
                              .chained = edge.chained,
                              .holdsWatermark = edge.holdsWatermark,
                              .readFirst = edge.readFirst});
  }
  for (const std::vector<NodeId>& members : plan.stages) {
    topology.stages.push_back(members | ranges::views::transform(indexOf) | ranges::to_vector);
  }
  for (const SharedResource& shared : plan.resources) topology.resources.push_back(shared.resource);
  return topology;
}

}  // namespace osprey::detail
