// The logical graph: what the user wrote, with the record types erased.
#pragma once

#include <osprey/core/guarantee.hpp>
#include <osprey/detail/core/topology.hpp>

namespace osprey::detail {

/// Counts from 1 in each graph. In the user's graph, every edge leads to a higher id.
using NodeId = std::size_t;

/// An aggregation in two halves. A combiner before the shuffle folds records into partial results,
/// and a merger after the shuffle merges them. A sink with one task has two halves in the same way:
/// its combiner formats each record, and there is no key.
struct Preaggregation {
  std::shared_ptr<OperatorFactory> combiner;
  /// Null if the node's own operator can merge.
  std::shared_ptr<OperatorFactory> merger;
  const RecordType* partial = nullptr;
  std::shared_ptr<const Key> partialKey;
  /// Whether folding in another order could round the result differently.
  bool rounds = false;
  /// The partial results have no event time, so it does not suit a stream that has.
  bool losesTimes = false;
};

/// What a node does with event time.
struct TimeUse {
  enum class Needs : std::uint8_t { Nothing, TimesIfAny, Times };
  enum class Gives : std::uint8_t { Inherited, Own, None };

  Needs needs = Needs::Nothing;
  Gives gives = Gives::Inherited;
  bool needsEveryWatermark = false;
  bool needsSplits = false;
  /// It must be told when its sources have caught up with their input.
  bool needsSilence = false;
  /// An `eventTime` for which the program has chosen no watermarks.
  bool defaultWatermarks = false;
  /// A late record makes its result wrong or incomplete.
  bool needsCompleteInput = false;
  /// Its result also depends on the order of the records that are not late.
  bool needsTimeOrder = false;
  /// It gives its results only as the watermark passes their times.
  bool waitsForWatermark = false;
  bool allowsLateness = false;
  /// A pane may replace panes of other windows, as when sessions merge, and does not retract them.
  bool leavesStalePanes = false;
  /// A sink that keeps the last pane of each window.
  bool storesPanes = false;
  /// Its watermark may ignore an idle input, whose records then arrive late.
  bool mayIdle = false;
  bool retracts = false;
  /// A window may give several panes, each with only some of its records.
  bool givesPartialPanes = false;
  /// It takes each pane for the whole result of its window so far.
  bool needsWholePanes = false;
  /// It would mistake a retraction for a new value.
  bool accumulates = false;
  bool handlesRetractions = false;
  /// It honours `stateTtl`.
  bool expiresState = false;
};

/// The guarantee that a source or a sink gives if the job fails and is resumed.
struct DeclaredGuarantee {
  Guarantee guarantee = Guarantee::ExactlyOnce;
  /// Why the guarantee is not stronger.
  std::string reason{};
};

/// What a node does with the fields of the `Record`s that it gets. The names may be dotted.
struct FieldUse {
  std::vector<std::string> reads{};
  /// Whether its main output has the fields of its input.
  bool passesOn = true;
  /// The fields that it sets or removes, so that their values in the input do not pass on.
  std::vector<std::string> replaces{};
};

struct Node {
  /// Groupings and merges run no code. The compiler turns them into edges.
  enum class Role : std::uint8_t { Source, Step, Sink, Grouping, Merge };
  /// How many tasks the node has if neither the program nor the configuration sets that.
  enum class DefaultParallelism : std::uint8_t { OfInput, OfJob, One };
  /// Where its tasks run, if the job has workers.
  enum class RunsIn : std::uint8_t { Workers, LauncherIfSingle, Launcher };

  NodeId id = 0;
  Role role = Role::Step;
  std::string kind{};       // such as `MapProducer`
  std::string signature{};  // such as `pair<string, int>`
  std::optional<std::string> givenName{};
  /// For one of several nodes that one call has added: the main one, and what is added to its name.
  std::optional<std::pair<NodeId, std::string>> assists{};
  std::string name{};
  /// The file and the line of the program's call, if the operator runs the program's code.
  std::string addedAt{};

  DefaultParallelism defaultParallelism = DefaultParallelism::OfInput;
  RunsIn runsIn = RunsIn::Workers;
  std::optional<std::int64_t> givenParallelism{};
  /// If the node cannot have more than one task, why not.
  std::string whySingle{};
  std::size_t parallelism = 1;
  /// Whether the parallelism changes with `osprey.parallelism`.
  bool usesJobParallelism = false;
  Placement placement{};

  std::shared_ptr<OperatorFactory> factory{};
  std::vector<const RecordType*> outputs{};
  std::optional<Duration> tickInterval{};
  Inputs inputs{};
  TimeUse time{};
  /// If it is not set, the node may use any field.
  std::optional<FieldUse> fields{};
  BatchFeatures features{};
  std::string dropReason{};
  /// What is wrong with the node's arguments, or empty. It is reported once the node has its name.
  std::string argumentError{};
  /// The files, folders or globs that the node reads and writes.
  std::vector<std::string> reads{};
  std::vector<std::string> writes{};
  std::vector<Resource> resources{};
  bool endless = false;
  /// A source of stored data, which is sure to end. A source may be neither this nor endless.
  bool bounded = false;
  bool waitsForEnd = false;
  /// The step's result for a record does not depend on earlier records.
  bool ignoresOrder = false;
  /// Why the node must get each split's records in order and on one task. Empty if it need not.
  std::string whyInOrder{};
  /// Unless its records have event time, it must get those of each key in the order of the input.
  bool needsKeyOrder = false;
  /// A source that has all records of a key in one split, as Kafka's partitions do.
  bool partitionsByKey = false;
  /// For a built-in plugin that gives a changelog: the names of the fields of its key.
  std::vector<std::string> keyFields{};
  /// A record's result may depend on the one before it in its split, so no source upstream may
  /// divide a split among its tasks.
  bool needsWholeSplits = false;
  /// The zone that this operator, or else the nearest one before it, has been given. A time in a
  /// limit or an expression is in that zone too.
  std::optional<std::string> timeZone{};
  /// A step that passes on each record which the next operator can use, and rejects the others.
  bool onlyFindsBadRecords = false;
  /// A sink that removes what it wrote after a checkpoint, if its sources will replay those
  /// records.
  bool truncatesOutput = false;
  /// A source that can skip the input that arrived while the job was down.
  bool canSkipToPresent = false;
  /// A source whose unread input is kept while its tasks restart, though it cannot be replayed.
  bool inputIsRetained = false;
  /// A source whose pipe or socket stays open while its tasks restart, if its process stays.
  bool keepsConnection = false;
  /// It keeps its records for the program to read.
  bool returnsRecords = false;
  /// Its factory can make only one operator.
  bool hasSingleUseFactory = false;
  DeclaredGuarantee promise{};
  /// Where the configuration gives this operator a guarantee of its own. Empty if it does not.
  std::string guaranteeOrigin{};
  Recovery recovery{};
  /// Settings that its state depends on and that the state's types do not show. A checkpoint can be
  /// restored only if this text is unchanged.
  std::string stateSettings{};
  std::vector<StateMigration> stateMigrations{};
  std::optional<Preaggregation> preaggregation{};
  /// For a combiner: the node that it pre-aggregates for.
  std::optional<NodeId> combinerFor{};
  /// For a source: it reads nothing until these nodes have read their rules.
  std::vector<NodeId> waitsForBroadcastTo{};

  // For a grouping.
  Grouping grouping = Grouping::Forward;
  std::shared_ptr<const Key> key{};

  /// Records an error in the node's arguments. Only the first is kept, and an empty text is
  /// ignored.
  void addArgumentError(const std::string& text) {
    if (argumentError.empty()) argumentError = text;
  }

  [[nodiscard]] bool staysInLauncher() const {
    return runsIn == RunsIn::Launcher || (runsIn == RunsIn::LauncherIfSingle && parallelism == 1);
  }

  [[nodiscard]] bool isOperator() const { return role != Role::Grouping && role != Role::Merge; }
};

/// A resource, and the names of all the operators that have declared it.
struct SharedResource {
  Resource resource;
  /// The operator that writes to the resource. Empty if none does.
  std::string writer{};
  std::vector<std::string> users{};
};

struct Edge {
  NodeId from = 0;
  std::size_t output = 0;
  NodeId to = 0;
  std::size_t input = 0;
  Grouping grouping = Grouping::Forward;
  /// On a forward edge, this says that the sender's records are already grouped by it.
  std::shared_ptr<const Key> key{};
  bool chained = false;
  /// False only for the control stream of a `process`, unless that is in time order.
  bool holdsWatermark = true;
  /// A control stream that is read first: to its end, or to the rule for `Inputs::readyAfter`.
  bool readFirst = false;
};

struct Graph {
  /// In order of id.
  std::vector<Node> nodes;
  std::vector<Edge> edges;

  /// Gives the node the next id.
  Node& add(Node node);
  [[nodiscard]] Node& at(NodeId id);
  [[nodiscard]] const Node& at(NodeId id) const;
  [[nodiscard]] std::vector<Edge> edgesInto(NodeId id) const;
  [[nodiscard]] std::vector<Edge> edgesOutOf(NodeId id) const;
  /// Whether each sending task sends to exactly one receiving task, which no other of them sends
  /// to.
  [[nodiscard]] bool staysOnTask(const Edge& edge) const;
};

}  // namespace osprey::detail
