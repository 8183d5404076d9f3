// What an engine runs: spouts and bolts, the links between them, and the stages that hold them.
#pragma once

#include <optional>
#include <osprey/core/resource.hpp>
#include <osprey/detail/core/metric_registry.hpp>
#include <osprey/detail/core/operator.hpp>

namespace osprey::detail {

/// Which of the receiver's tasks gets a record.
enum class Grouping : std::uint8_t {
  Forward,    ///< The one with the sender's index. Both sides have the same parallelism.
  Shuffle,    ///< Any one, in even shares.
  Key,        ///< The one that owns the record's key.
  Broadcast,  ///< All of them.
  Global,     ///< The first.
};

/// Which process runs each task of an operator. Process 0 is the one that started the job, and the
/// workers count from 1.
struct Placement {
  /// With no workers, all the tasks are in process 0.
  std::size_t workers = 0;
  std::size_t offset = 0;

  [[nodiscard]] std::size_t hostOf(std::size_t task) const {
    return workers == 0 ? 0 : 1 + ((offset + task) % workers);
  }
  bool operator==(const Placement&) const = default;
};

/// What checkpoints and restarts need to know about an operator.
struct Recovery {
  StateSpec state{};
  /// A checkpoint identifies the operator by its name if the program has named it. Otherwise it
  /// uses this kind and the operator's position.
  std::string kind{};
  bool named = false;
  /// The sink's commits cannot be undone, so the job cannot fall back to an older checkpoint.
  bool commitsAreFinal = false;
  /// The spout's input arrives live and cannot be read again, as with a pipe.
  bool readsLiveInput = false;
  /// Why a running job cannot restart this operator's tasks without loss. Empty if it can.
  std::string whyNotRestartable{};
  /// Why another process cannot go on where this spout has stopped. Empty if it can.
  std::string whyNotResumable{};
  /// For a source of files: returns a file that has changed since the given time, or an empty
  /// string.
  std::function<std::string(Timestamp)> inputChangedSince{};
};

/// Tells a combiner apart from the operator whose name it has.
inline std::string combinerLabel(const std::string& name, std::string_view kind) {
  return name + (kind == "FormatProducer" ? " (formatter)" : " (combiner)");
}

/// One operator of the topology. It is a spout if no link leads to it, and otherwise a bolt.
struct Component {
  std::string name;
  std::size_t parallelism = 1;
  std::shared_ptr<OperatorFactory> factory{};
  /// The factories of the operator's other forms, with or without a combiner. They are not run, but
  /// hold the user's code too.
  std::vector<std::shared_ptr<OperatorFactory>> otherFactories{};
  std::vector<const RecordType*> outputs{};
  std::optional<Duration> tickInterval{};
  Inputs inputs{};
  BatchFeatures features{};
  /// It assigns its own times and watermarks, and so also decides when its stream is idle.
  bool assignsTime = false;
  /// Why the component drops records. If this is not empty, its second output has the dropped
  /// records. Bad records, if there are any, are on the last output, and count as dropped too.
  std::string dropReason{};
  /// For a combiner that the compiler has added: the component that it pre-aggregates for.
  std::optional<std::size_t> combinerFor{};
  Placement placement{};
  Recovery recovery{};
  /// It exchanges records with the program that was started, so it can run only in the launcher.
  bool needsLauncher = false;
  // These two are as in the printed plan.
  std::string kind{};
  std::string signature{};
  /// Whether its parallelism changes with `osprey.parallelism`.
  bool usesJobParallelism = false;
  /// The file and the line at which the program has added it. It may be empty.
  std::string addedAt{};
  /// For a spout: it reads nothing until these components have read their rules.
  std::vector<std::size_t> waitsForBroadcastTo{};

  [[nodiscard]] bool isSpout() const { return inputs.types.empty(); }
  [[nodiscard]] bool isSink() const { return outputs.empty(); }
  /// Whether it formats the records of the sink `combinerFor`. A tap on that shows its input.
  [[nodiscard]] bool isFormatter() const { return kind == "FormatProducer"; }
  /// Whether a checkpoint has an entry for it. A spout always has one, to say whether it has ended.
  [[nodiscard]] bool stateful() const { return isSpout() || !recovery.state.empty(); }
};

struct Link {
  std::size_t from = 0;
  std::size_t output = 0;
  std::size_t to = 0;
  std::size_t input = 0;
  Grouping grouping = Grouping::Forward;
  std::shared_ptr<const Key> key{};
  /// Both ends are in one stage, so a batch crosses by a function call.
  bool chained = false;
  bool holdsWatermark = true;
  /// A broadcast that is read before the first record of the other input: to its end, or to the
  /// rule for `Inputs::readyAfter`.
  bool readFirst = false;

  /// Whether anything, if only control messages, passes between these two tasks.
  [[nodiscard]] bool reaches(std::size_t sender, std::size_t receiver) const {
    return grouping != Grouping::Forward || sender == receiver;
  }
};

/// Components and links are identified by their index in these vectors.
struct Topology {
  std::vector<Component> components;
  std::vector<Link> links;
  /// The components of each stage. The first is its head. Each of the others has one link to it,
  /// which is chained and comes from an earlier one.
  std::vector<std::vector<std::size_t>> stages;
  /// An engine creates each of these once, before there are tasks.
  std::vector<Resource> resources{};
  /// The program's own metrics.
  std::shared_ptr<MetricRegistry> metricRegistry = std::make_shared<MetricRegistry>();

  [[nodiscard]] std::size_t tasks() const {
    std::size_t count = 0;
    for (const auto& stage : stages) count += components[stage.front()].parallelism;
    return count;
  }

  [[nodiscard]] std::size_t stageOf(std::size_t component) const {
    std::size_t stage = 0;
    while (std::ranges::count(stages.at(stage), component) == 0) ++stage;
    return stage;
  }

  /// The component under whose name this one's samples are shown.
  [[nodiscard]] std::size_t sampledAs(std::size_t component) const {
    const Component& own = components[component];
    return own.isFormatter() ? own.combinerFor.value_or(component) : component;
  }

  /// Destroys the program's parts and callables. Call it when the job is over.
  void releaseUserCode() const {
    for (const Component& component : components) {
      component.factory->releaseUserCode();
      for (const auto& other : component.otherFactories) other->releaseUserCode();
    }
  }
};

/// Adds the tables of the records that are held back for an operator, if any are.
void declareHeldRecords(const Inputs& inputs, StateSpec& state);

}  // namespace osprey::detail
