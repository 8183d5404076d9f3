#include <fmt/format.h>

#include <algorithm>

#include "pipeline.hpp"

namespace osprey::detail {
namespace {

Graph& editableGraph(Pipeline& pipeline) {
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
  added.node_ = editableGraph(*pipeline_)
                    .add({.role = role,
                          .kind = std::string{kind},
                          .signature = std::empty(outputs) ? "void" : (*outputs.begin())->name(),
                          .addedAt = line_.text(),
                          .factory = std::move(factory),
                          .outputs = outputs})
                    .id;
  if (role != Node::Role::Source) feed(added.node_);
  return added;
}

void Port::feed(NodeId consumer, std::size_t input) const {
  Graph& graph = pipeline_->graph;
  graph.edges.push_back(
      {.from = node_, .output = output_, .to = consumer, .input = input, .key = key_});
  Node& to = graph.at(consumer);
  if (!to.timeZone) to.timeZone = graph.at(node_).timeZone;
  to.inputs.keys.push_back(key_);
  to.inputs.types.push_back(&type());
  to.inputs.inTimeOrder |= inTimeOrder_;
  to.inputs.tieBreaks.push_back(tieBreak_);
  if (readyAfter_ && input == 0)
    to.addArgumentError("readyAfter is for the control stream of a process");
  if (stateTtl_) to.inputs.stateTtl = stateTtl_;
  if (Node& from = graph.at(node_); !from.isOperator()) {
    if (!to.givenName) to.givenName = std::exchange(from.givenName, std::nullopt);
    if (!to.givenParallelism) to.givenParallelism = from.givenParallelism;
  }
}

Edge& Port::connectSecondInput(const Port& consumer) const {
  if (pipeline_ != consumer.pipeline_) throw Error{"an operator needs streams of one environment"};
  feed(consumer.node_, 1);
  return pipeline_->graph.edges.back();
}

void Port::connectRules(const Port& consumer) const {
  connectSecondInput(consumer).holdsWatermark = inTimeOrder_;
  Node& process = consumer.node();
  process.inputs.readyAfter = readyAfter_;
  process.inputs.rulesInTimeOrder = inTimeOrder_;
  if (inTimeOrder_ && readyAfter_) {
    process.addArgumentError(
        "its rules cannot have both readyAfter and inTimeOrder. In time order, each record already "
        "waits for the rules before it");
  }
}

const Port& Port::asRules(std::string_view call) const {
  if (node().grouping == Grouping::Broadcast) return *this;
  throw Error{fmt::format("{} must come right after broadcast(){}", call,
                          call == "inTimeOrder" ? " or groupByKey" : "")};
}

Port Port::readyAfter(std::function<bool(const void*)> isReady) const {
  Port port = *this;
  port.readyAfter_ = std::move(isReady);
  return port;
}

Port Port::broadcast() const {
  return node().grouping == Grouping::Broadcast ? *this : group(Grouping::Broadcast);
}

Port Port::inTimeOrder(TieBreak tieBreak) const {
  Port port = *this;
  port.inTimeOrder_ = true;
  port.tieBreak_ = std::move(tieBreak);
  return port;
}

Port Port::withStateTtl(Duration timeToLive) const {
  Port port = *this;
  port.stateTtl_ = timeToLive;
  return port;
}

Port Port::at(SourceLine line) const {
  Port port = *this;
  port.line_ = line;
  return port;
}

const RecordType& Port::type() const { return *node().outputs[output_]; }

Port Port::group(Grouping grouping, std::shared_ptr<const Key> key) const {
  Port grouped = add(Node::Role::Grouping, kindOf(grouping), {&type()}, nullptr);
  Node& added = grouped.node();
  added.grouping = grouping;
  added.defaultParallelism = grouping == Grouping::Global ? Node::DefaultParallelism::One
                                                          : Node::DefaultParallelism::OfJob;
  if (grouping == Grouping::Key) {
    added.signature = fmt::format("{}({})", key->typeName(), added.signature);
    added.key = key;
  }
  grouped.key_ = std::move(key);
  return grouped;
}

Port Port::merge(const std::vector<const Port*>& others) const {
  if (std::ranges::any_of(others,
                          [&](const Port* other) { return other->pipeline_ != pipeline_; })) {
    throw Error{"merge needs streams of one environment"};
  }
  Port merged = add(Node::Role::Merge, "MergeProducer", {&type()}, nullptr);
  for (const Port* other : others) other->feed(merged.node_);
  return merged;
}

Port Port::output(std::size_t index) const {
  Port port = *this;
  port.output_ = index;
  return port;
}

Port Port::keyedAs(const Port& other) const { return keyedBy(other.key_); }

Port Port::keyedBy(std::shared_ptr<const Key> key) const {
  Port port = *this;
  port.key_ = std::move(key);
  return port;
}

void Port::assist(const Port& main, std::string_view suffix) const {
  node().assists = {main.node_, std::string{suffix}};
}

Node& Port::node() const { return editableGraph(*pipeline_).at(node_); }

Config& Port::config() const { return pipeline_->config; }

}  // namespace osprey::detail
