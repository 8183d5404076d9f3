// The calls with which the typed DSL adds nodes to the logical graph. `Port` is not a template, so
// it is compiled once.
#pragma once

#include <osprey/detail/compiler/graph.hpp>
#include <osprey/detail/dsl/source_line.hpp>

namespace osprey::detail {

/// A graph that is being built, with its configuration. An environment and its streams share it.
struct Pipeline;

/// One output of one node.
class Port {
 public:
  /// Makes a port of no node, to which sources are added.
  explicit Port(std::shared_ptr<Pipeline> pipeline);
  Port(const Port& other);
  Port& operator=(const Port& other);
  ~Port();

  /// Adds a node that reads this port, and returns the node's first output. If this port is a
  /// grouping or a merge, the node takes the name and parallelism that were given to it.
  [[nodiscard]] Port add(Node::Role role, std::string_view kind,
                         std::initializer_list<const RecordType*> outputs,
                         std::unique_ptr<OperatorFactory> factory) const;
  [[nodiscard]] Port group(Grouping grouping, std::shared_ptr<const Key> key = {}) const;
  [[nodiscard]] Port merge(const std::vector<const Port*>& others) const;

  /// Returns this port if it is already a broadcast, and otherwise adds a broadcast of it.
  [[nodiscard]] Port broadcast() const;
  /// Connects this port to the second input of `consumer`'s node. The returned edge is valid until
  /// a node is added.
  Edge& connectSecondInput(const Port& consumer) const;
  /// Connects this broadcast to the second input of `consumer`'s node, as its control stream.
  void connectRules(const Port& consumer) const;
  /// Returns this port. Throws `Error`, which names the `call`, unless it is a broadcast.
  [[nodiscard]] const Port& asRules(std::string_view call) const;

  // Each of these returns a copy of this port with a setting for the next node that reads it.
  [[nodiscard]] Port inTimeOrder(TieBreak tieBreak) const;
  [[nodiscard]] Port readyAfter(std::function<bool(const void* rule)> isReady) const;
  [[nodiscard]] Port withStateTtl(Duration timeToLive) const;
  [[nodiscard]] Port at(SourceLine line) const;

  [[nodiscard]] const RecordType& type() const;
  [[nodiscard]] Port output(std::size_t index) const;
  /// Returns a copy of this port that has the key of `other`.
  [[nodiscard]] Port keyedAs(const Port& other) const;
  /// Returns a copy of this port, whose records are already grouped by `key`.
  [[nodiscard]] Port keyedBy(std::shared_ptr<const Key> key) const;
  /// Makes this port's node a helper of that of `main`, whose name it gets with `suffix` added.
  void assist(const Port& main, std::string_view suffix) const;
  [[nodiscard]] const std::shared_ptr<const Key>& key() const { return key_; }

  /// The reference is valid until a node is added. Throws `Error` once the job has started.
  [[nodiscard]] Node& node() const;
  [[nodiscard]] Config& config() const;
  [[nodiscard]] Pipeline& pipeline() const { return *pipeline_; }

 private:
  void feed(NodeId consumer, std::size_t input = 0) const;

  std::shared_ptr<Pipeline> pipeline_;
  NodeId node_ = 0;
  std::size_t output_ = 0;
  std::shared_ptr<const Key> key_;
  bool inTimeOrder_ = false;
  TieBreak tieBreak_;
  std::function<bool(const void*)> readyAfter_;
  std::optional<Duration> stateTtl_;
  SourceLine line_ = unknownLine;
};

/// Gives operators access to the private members of the public classes.
struct Access {
  template <class Stream>
  static const auto& port(const Stream& stream) {
    return stream.port_;
  }

  template <class Changelog>
  static const auto& changes(const Changelog& changelog) {
    return changelog.changes_;
  }

  template <class Watermarks>
  static auto generator(const Watermarks& watermarks) {
    return watermarks.generator_;
  }

  template <class Watermarks>
  static const auto& options(const Watermarks& watermarks) {
    return watermarks.options_;
  }

  template <class Collector>
  static Outlet& outlet(Collector& collector) {
    return *collector.outlet_;
  }
};

}  // namespace osprey::detail
