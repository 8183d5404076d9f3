// The compiler's passes, in the order in which they run. Each is a function from graph to graph.
#pragma once

#include <osprey/detail/compiler/graph.hpp>
#include <osprey/detail/core/settings.hpp>

namespace osprey::detail {

/// Names each node that the user has not, after its kind and id.
Graph nameOperators(Graph graph);

/// Settles the parallelism of every node. Adds a warning for each pattern that matches nothing.
Graph applySettings(Graph graph, const Settings& settings, std::vector<std::string>& warnings);

/// Throws `Error`, naming the operator, if the graph cannot run.
Graph validate(Graph graph);

/// Throws `UsageError` if the job would write a file that it reads, or write one twice.
Graph checkFiles(Graph graph, const CheckpointSettings& checkpoints);

/// Leaves the graph as it is. Throws `Error` if two declarations of a resource conflict.
std::vector<SharedResource> gatherResources(const Graph& graph);

/// Joins the inputs of each merge straight to its consumers.
Graph expandMerges(Graph graph);

/// Moves each grouping onto the edges around it, and spreads records where parallelism changes.
Graph fuseGroupings(Graph graph);

/// Works out which streams have event time, and what of it their batches must carry. Throws `Error`
/// if an operator lacks the time that it needs, or would miscount retractions.
Graph traceTime(Graph graph);

/// Gives each operator its recovery mode. Throws `Error` if a pattern matches no operator.
Graph assignGuarantees(Graph graph, const Settings& settings);

/// Tells each operator whether its sources end, and whether they can be read again.
Graph traceSources(Graph graph, const Settings& settings);

/// Tells each asynchronous operator whether its failures are read.
Graph planFailures(Graph graph);

/// Tells each operator which fields of its `Record`s are used downstream, and each source whether
/// it may divide a split among its tasks.
Graph traceFields(Graph graph, const Settings& settings);

/// Removes each step that only finds bad records, if the first of those would fail the job anyway.
Graph removeNeedlessChecks(Graph graph);

/// Decides what an `eventTime` does where no watermarks were chosen, what becomes of a late record,
/// and which sources may read their splits out of order.
Graph planWatermarks(Graph graph);

/// Makes operators read their rules before the records that those control.
Graph planBroadcasts(Graph graph);

/// Asks each operator what it keeps. Throws `Error` if one could not be saved, or be restarted.
Graph declareState(Graph graph, const Settings& settings);

/// Works out the guarantee that each source and sink really has in this graph. Adds a warning for
/// each one that is weaker than the job's. Throws `Error` if an operator cannot have its own.
Graph traceGuarantees(Graph graph, std::vector<std::string>& warnings);

/// Puts a combiner before each shuffle into an aggregation, where the result stays the same. If the
/// job `encodes` what it shuffles, the partial results must be encodable.
Graph preaggregate(Graph graph, bool encodes = false);

/// Gives each task a process. Throws `Error` if records that are not encodable would leave one.
Graph place(Graph graph, std::size_t workers, std::vector<std::string>& warnings);

/// Marks the edges whose two ends can share a thread.
Graph chain(Graph graph);

/// Throws `Error` if records that are not encodable would go from one stage to another.
void checkStageBoundaries(const Graph& graph);

}  // namespace osprey::detail
