#include <fmt/format.h>

#include <algorithm>

#include "pipeline.hpp"

namespace osprey::detail {
namespace {

Graph& openGraph(Pipeline& pipeline) {
  if (pipeline.started) throw Error{"a pipeline cannot be changed once its job has started"};
  return pipeline.graph;
}

std::string_view kindOf(Grouping grouping) {
  if (grouping == Grouping::Key) return "GroupByKeyProducer";
  if (grouping == Grouping::Broadcast) return "BroadcastProducer";
  return grouping == Grouping::Global ? "GlobalProducer" : "ShuffleProducer";
}

}  // namespace

Port::Port(std::shared_ptr<Pipeline> pipeline) : pipeline_{std::move(pipeline)} {}
Port::Port(const Port& other) = default;
Port& Port::operator=(const Port& other) = default;
Port::~Port() = default;

Port Port::add(Node::Role role, std::string_view kind,
               std::initializer_list<const RecordType*> outputs,
               std::unique_ptr<OperatorFactory> factory) const {
  Port added{pipeline_};
  added.node_ = openGraph(*pipeline_)
                    .add({.role = role,
                          .kind = std::string{kind},
                          .signature = std::empty(outputs) ? "void" : (*outputs.begin())->name(),
                          .factory = std::move(factory),
                          .outputs = outputs})
                    .id;
  if (role != Node::Role::Source) feed(added.node_);
  return added;
}

void Port::feed(NodeId consumer) const {
  Graph& graph = pipeline_->graph;
  graph.edges.push_back({.from = node_, .output = output_, .to = consumer, .key = key_});
  if (Node& from = graph.at(node_); !from.isOperator()) {
    Node& to = graph.at(consumer);
    if (!to.givenName) to.givenName = std::exchange(from.givenName, std::nullopt);
    if (!to.givenParallelism) to.givenParallelism = from.givenParallelism;
  }
}

Port Port::group(Grouping grouping, std::shared_ptr<const Key> key) const {
  Port grouped = add(Node::Role::Grouping, kindOf(grouping), {node().outputs[output_]}, nullptr);
  Node& added = grouped.node();
  added.grouping = grouping;
  added.width = grouping == Grouping::Global ? Node::Width::One : Node::Width::OfJob;
  if (grouping == Grouping::Key) {
    added.signature = fmt::format("{}({})", key->typeName(), added.signature);
    added.key = key;
  }
  grouped.key_ = std::move(key);
  return grouped;
}

Port Port::merge(std::initializer_list<const Port*> others) const {
  if (std::ranges::any_of(others,
                          [&](const Port* other) { return other->pipeline_ != pipeline_; })) {
    throw Error{"merge needs streams of one environment"};
  }
  Port merged = add(Node::Role::Merge, "MergeProducer", {node().outputs[output_]}, nullptr);
  for (const Port* other : others) other->feed(merged.node_);
  return merged;
}

Port Port::output(std::size_t index) const {
  Port port = *this;
  port.output_ = index;
  return port;
}

Port Port::keyedAs(const Port& other) const {
  Port port = *this;
  port.key_ = other.key_;
  return port;
}

Node& Port::node() const { return openGraph(*pipeline_).at(node_); }

Config& Port::config() const { return pipeline_->config; }

}  // namespace osprey::detail
