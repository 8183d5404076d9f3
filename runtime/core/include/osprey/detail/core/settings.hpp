// The configuration keys under `osprey`, read and checked. docs/configuration.md describes them.
#pragma once

#include <map>
#include <osprey/config/config.hpp>
#include <osprey/core/guarantee.hpp>
#include <osprey/detail/core/outlet.hpp>

namespace osprey::detail {

// The keys under these are not the engine's. Connectors and plugins read and check them.
inline constexpr std::string_view sourcesSection = "osprey.read";
inline constexpr std::string_view kafkaSection = "osprey.kafka";
inline constexpr std::string_view tablesSection = "osprey.tables";
inline constexpr std::string_view streamsSection = "osprey.streams";
inline constexpr std::string_view pluginsKey = "osprey.plugins";

/// How the value of `osprey.discovery.store` starts, unless it is a folder.
inline constexpr std::string_view zooKeeperScheme = "zookeeper://";

/// How much may be queued between one sending task and one receiving task.
struct QueueLimits {
  std::size_t batches;
  std::size_t bytes;
};

/// The value of `osprey.operators.<pattern>.parallelism` or `.guarantee`.
template <class Value>
struct Override {
  std::string pattern;
  Value value;
  std::string origin;
};

/// How a job ends before its input does.
enum class StopMode : std::uint8_t {
  Suspend,  ///< With a checkpoint, and its windows left open.
  Drain,    ///< As if the input had ended.
  Pause,    ///< As `Suspend`, but the job then goes on with new tasks.
};

struct CheckpointSettings {
  std::string folder;
  Duration interval;
  std::size_t keep;
  Guarantee guarantee;
  StopMode onStop;
  std::string savepoint;
  std::vector<std::string> discard;
  /// The operators that `osprey apply` has removed. Their state is dropped, but not their calls.
  std::vector<std::string> removed{};

  [[nodiscard]] bool on() const { return !folder.empty(); }
  [[nodiscard]] Guarantee effectiveGuarantee() const { return on() ? guarantee : Guarantee::None; }
};

struct StateSettings {
  /// What the keyed state of one process may take. Empty for `auto`.
  std::optional<std::size_t> memory{};
  /// Where the rest goes. Empty for the default.
  std::string folder{};
};

struct WorkerSettings {
  std::size_t count;
  Duration timeout;
};

struct RestartSettings {
  std::size_t limit;
  Duration window;
  Duration delay;
};

/// What an engine can do. Code outside the engines asks this, and never which engine runs.
struct EngineTraits {
  /// The value of `osprey.engine`.
  std::string_view name = "local";
  /// What a message calls it.
  std::string_view title = "the local engine";
  /// Each task of a stage is a process of its own, which the engine places.
  bool isolatesTasks = false;
  /// The engine stores a task's state itself, and must have it before the task goes on.
  bool awaitsState = false;
  // What it can do with a job that is running.
  bool rescales = true;
  bool changesProperties = true;
  bool samplesRecords = true;
};

struct FlinkSettings {
  std::string url;
  bool detached;
  bool shipsLibraries;
  /// 0 if it is not configured and the cluster has not been asked.
  std::size_t slots;
  Duration timeout;
  Duration stall;
  std::map<std::string, std::string> options;
};

struct UiSettings {
  /// The first of these ports that is free is taken. With none, nothing is served.
  std::vector<std::uint16_t> ports;
  std::string address;
  std::string token;
  std::vector<std::string> hosts;
};

struct ScalingSettings {
  std::size_t least = 1;
  std::size_t most = 0;
  Duration after{};

  [[nodiscard]] bool on() const { return most > 0; }
};

/// When a registry is read again: as it changes, at an interval, or when there is a need.
enum class DiscoveryMode : std::uint8_t { Watch, Poll, Demand };

struct DiscoverySettings {
  /// A folder or a ZooKeeper address. Empty for this user's own folder.
  std::string store{};
  std::string credentials{};
  DiscoveryMode mode = DiscoveryMode::Watch;
  Duration interval{};
  Duration timeout{};
  /// Whether the job uses the property values in the registry. Empty for `auto`.
  std::optional<bool> properties{};
};

struct Settings {
  std::size_t parallelism;
  BatchLimits batch;
  Duration batchDelay;
  QueueLimits queue;
  std::size_t maxLead;
  /// A task that has no input keeps asking for it, and does not sleep.
  bool spins;
  bool chaining;
  bool preaggregation;
  bool skipsUnusedFields;
  bool progress;
  CheckpointSettings checkpoint;
  WorkerSettings workers;
  RestartSettings restart;
  // In these two, the lowest priority comes first.
  std::vector<Override<std::size_t>> parallelismOverrides;
  std::vector<Override<Guarantee>> guaranteeOverrides;
  EngineTraits engine{};
  FlinkSettings flink{};
  std::string name{};
  /// Whether the `osprey` command can reach the job. Empty for `auto`.
  std::optional<bool> control{};
  UiSettings ui{};
  ScalingSettings scaling{};
  DiscoverySettings discovery{};
  StateSettings state{};

  /// Whether any task runs in another process than the one that was started.
  [[nodiscard]] bool isMultiProcess() const { return engine.isolatesTasks || workers.count > 0; }

  /// How the job ends when it is asked to stop.
  [[nodiscard]] StopMode stopMode() const {
    return checkpoint.on() ? checkpoint.onStop : StopMode::Drain;
  }
};

/// How many cores this process may run on, up to the most tasks that an operator can have.
std::size_t usableCores();

/// Gives how many tasks the engine has room for. Only `engine` and `flink` of its argument are set.
using CountSlots = std::function<std::size_t(const Settings&)>;

/// Throws `UsageError` for a wrong value or an unknown key. `countSlots` is asked what a
/// parallelism of `auto` is. Without it, that is `usableCores`.
Settings readSettings(const Config& config, const CountSlots& countSlots = {});
// These read one part of the settings, for a connector.
DiscoverySettings readDiscoverySettings(const Config& config);
std::string readJobName(const Config& config);

}  // namespace osprey::detail
