#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <numeric>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/core/key_group.hpp>
#include <osprey/detail/core/settings.hpp>

#include "key_reader.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

/// A value of `osprey.engine`, with the defaults that suit it.
struct EngineChoice {
  EngineTraits traits;
  const char* batchSize;
  const char* batchBytes;
  const char* batchDelay;
  const char* queueBatches;
  const char* restartDelay;
};

// A batch fits in a core's own cache, together with the batches that chained operators make of it.
constexpr EngineChoice localEngine{{}, "1024", "64KB", "1ms", "32", "100ms"};
// On Flink, a batch passes several threads and sockets on its way to the next task. Flink also
// takes some 20 s to notice that a host has gone, and until then each restart fails.
constexpr EngineChoice flinkEngine{.traits = {.name = "flink",
                                              .title = "Flink",
                                              .isolatesTasks = true,
                                              .awaitsState = true,
                                              .rescales = false,
                                              .changesProperties = false,
                                              .samplesRecords = false},
                                   .batchSize = "8192",
                                   .batchBytes = "1MB",
                                   .batchDelay = "10ms",
                                   .queueBatches = "4",
                                   .restartDelay = "1s"};

/// If the engine has to be asked what `auto` means, its answer is cached in `settings`.
std::size_t readParallelism(const Setting& setting, Settings& settings,
                            const CountSlots& countSlots) {
  try {
    if (setting.text() != "auto") return setting.integer(1, maxParallelism);
  } catch (const UsageError&) {
    (void)setting.text();  // an unset variable has the better message
    setting.refuse(fmt::format("a whole number from 1 to {}, or auto", maxParallelism));
  }
  if (!settings.engine.isolatesTasks) return usableCores();
  std::size_t& slots = settings.flink.slots;
  if (slots == 0) slots = countSlots ? countSlots(settings) : usableCores();
  return std::clamp<std::size_t>(slots, 1, maxParallelism);
}

auto countUpTo(std::int64_t most, std::int64_t least = 1) {
  return [=](const Setting& setting) -> std::size_t { return setting.integer(least, most); };
}

std::size_t readBytes(const Setting& setting) {
  constexpr std::size_t most = 1U << 30U;
  const std::size_t bytes = setting.byteCount();
  if (bytes < 1 || bytes > most) setting.refuse("a size from 1 byte to 1GB");
  return bytes;
}

std::optional<std::size_t> readStateMemory(const Setting& setting) {
  constexpr std::size_t least = 1U << 10U;
  if (setting.text() == "auto") return std::nullopt;
  const std::size_t bytes = setting.byteCount();
  if (bytes < least) setting.refuse("a size of at least 1KB, such as 256MB, or auto");
  return bytes;
}

auto durationFrom(Duration least, Duration most) {
  return [=](const Setting& setting) { return setting.durationFrom(least, most); };
}

bool readFlag(const Setting& setting) { return setting.flag(); }

std::string readPath(const Setting& setting) { return setting.isNull() ? "" : setting.text(); }

std::vector<std::string> readNames(const Setting& setting) {
  std::vector<std::string> names;
  for (const Setting& item : setting.items()) names.push_back(item.text());
  return names;
}

Guarantee readGuarantee(const Setting& setting) {
  using enum Guarantee;
  for (const Guarantee guarantee : {ExactlyOnce, AtLeastOnce, AtMostOnce}) {
    if (setting.text() == nameOf(guarantee)) return guarantee;
  }
  setting.refuse("exactly-once, at-least-once or at-most-once");
}

/// Makes a parser that accepts only these two words, and returns true for the second.
auto either(std::string_view first, std::string_view second) {
  return [=](const Setting& setting) {
    if (setting.text() != first && setting.text() != second)
      setting.refuse(fmt::format("{} or {}", first, second));
    return setting.text() == second;
  };
}

StopMode readStopMode(const Setting& setting) {
  return either("suspend", "drain")(setting) ? StopMode::Drain : StopMode::Suspend;
}

template <class Value>
std::vector<Override<Value>> readOverrides(KeyReader& keys, std::string_view name,
                                           const auto& read) {
  std::vector<Override<Value>> found;
  keys.forEachOverride(name, [&](const std::string& pattern, const Setting& setting) {
    found.push_back({pattern, read(setting), setting.origin()});
  });
  return found;
}

CheckpointSettings readCheckpointSettings(KeyReader& keys) {
  return {.folder = keys.read("osprey.checkpoint.dir", "", readPath),
          .interval = keys.read("osprey.checkpoint.interval", "10s", durationFrom(1ms, 24h)),
          .keep = keys.read("osprey.checkpoint.keep", "3", countUpTo(1000)),
          .guarantee = keys.read("osprey.checkpoint.guarantee", "exactly-once", readGuarantee),
          .onStop = keys.read("osprey.checkpoint.stop", "suspend", readStopMode),
          .savepoint = keys.read("osprey.checkpoint.savepoint", "", readPath),
          .discard = keys.read("osprey.checkpoint.discard", std::vector<std::string>{}, readNames)};
}

/// These keys are read on every engine, so that one file can serve both engines.
FlinkSettings readFlinkSettings(KeyReader& keys, bool chosen) {
  // Environment variables in the URL need to be set only if the job runs on Flink.
  const auto readUrl = [&](const Setting& setting) { return chosen ? readPath(setting) : ""; };
  return {.url = keys.read("osprey.flink.url", "http://127.0.0.1:8081", readUrl),
          .detached = keys.read("osprey.flink.detached", "false", readFlag),
          .shipsLibraries = keys.read("osprey.flink.libraries", "host", either("host", "ship")),
          .slots = keys.read("osprey.flink.slots", "0", countUpTo(1'000'000, 0)),
          .timeout = keys.read("osprey.flink.timeout", "30s", durationFrom(3s, 24h)),
          .stall = keys.read("osprey.flink.stall", "10min", durationFrom(1s, 8760h)),
          .options = keys.readSection("osprey.flink.options")};
}

std::string readName(const Setting& setting) {
  const std::string name = readPath(setting);
  if (std::ranges::any_of(name, [](unsigned char each) { return each < ' '; }))
    setting.refuse("one line of text");
  return name.empty() ? program_invocation_short_name : name;
}

std::optional<bool> readFlagOrAuto(const Setting& setting) {
  if (setting.text() == "auto") return std::nullopt;
  if (!parseFlag(setting.text())) setting.refuse("true, false or auto");
  return setting.flag();
}

std::vector<std::uint16_t> readPorts(const Setting& setting) {
  constexpr std::uint16_t usualPort = 9480;
  const std::string text = setting.text();
  if (text == "auto" || parseFlag(text) == true) {
    std::vector<std::uint16_t> ports(20);
    std::iota(ports.begin(), ports.end(), usualPort);
    return ports;
  }
  if (parseFlag(text) == false) return {};
  try {
    return {static_cast<std::uint16_t>(setting.integer(0, 65'535))};
  } catch (const UsageError&) {
    setting.refuse("a port from 0 to 65535, auto or off");
  }
}

UiSettings readUiSettings(KeyReader& keys) {
  std::vector<std::uint16_t> ports = keys.read("osprey.ui.port", "off", readPorts);
  const auto readToken = [on = !ports.empty()](const Setting& setting) {
    constexpr std::size_t shortest = 16;
    std::string token = on ? readPath(setting) : "";
    if (!token.empty() && token.size() < shortest)
      setting.refuse(fmt::format("at least {} characters", shortest));
    return token;
  };
  return {.ports = std::move(ports),
          .address = keys.read("osprey.ui.address", "127.0.0.1", readPath),
          .token = keys.read("osprey.ui.token", "", readToken),
          .hosts = keys.read("osprey.ui.hosts", std::vector<std::string>{}, readNames)};
}

std::string readStore(const Setting& setting) {
  std::string store = readPath(setting);
  const bool isFolder =
      store.find(':') == std::string::npos || store.starts_with('/') || store.starts_with("./");
  if (!isFolder && !store.starts_with(zooKeeperScheme))
    setting.refuse("a folder, or zookeeper://HOST:PORT[,HOST:PORT][/PATH]");
  return store;
}

DiscoveryMode readMode(const Setting& setting) {
  if (setting.text() == "watch") return DiscoveryMode::Watch;
  if (setting.text() == "poll") return DiscoveryMode::Poll;
  if (setting.text() == "demand") return DiscoveryMode::Demand;
  setting.refuse("watch, poll or demand");
}

DiscoverySettings readDiscovery(KeyReader& keys) {
  return {.store = keys.read("osprey.discovery.store", "", readStore),
          .credentials = keys.read("osprey.discovery.credentials", "", readPath),
          .mode = keys.read("osprey.discovery.mode", "watch", readMode),
          .interval = keys.read("osprey.discovery.interval", "1s", durationFrom(10ms, 24h)),
          .timeout = keys.read("osprey.discovery.timeout", "10s", durationFrom(500ms, 1h)),
          .properties = keys.read("osprey.discovery.properties", "auto", readFlagOrAuto)};
}

std::string readNameOfJob(KeyReader& keys) { return keys.read("osprey.name", "", readName); }

/// Checks the scaling settings, and clamps the starting parallelism to their limits.
void applyScalingLimits(Settings& settings) {
  const ScalingSettings& scaling = settings.scaling;
  if (!scaling.on() && scaling.least == 1) return;
  if (scaling.most < scaling.least) {
    throw UsageError{fmt::format(
        "osprey.scaling.min is {}, so osprey.scaling.max must be at least that", scaling.least)};
  }
  if (!settings.checkpoint.on())
    throw UsageError{
        "osprey.scaling.max needs --checkpoint-dir, since a job is rescaled through a checkpoint"};
  if (!settings.engine.rescales) throw UsageError{"osprey.scaling.max is for the local engine"};
  settings.parallelism = std::clamp(settings.parallelism, scaling.least, scaling.most);
}

}  // namespace

std::size_t usableCores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return std::clamp<std::size_t>(CPU_COUNT(&allowed), 1, maxParallelism);
}

Settings readSettings(const Config& config, const CountSlots& countSlots) {
  constexpr std::int64_t maxRecords = 1U << 20U;
  constexpr std::int64_t maxBatches = 1U << 16U;
  KeyReader keys{config};
  const bool onFlink = keys.read("osprey.engine", "local", either("local", "flink"));
  const auto& [engine, batchSize, batchBytes, batchDelay, queueBatches, restartDelay] =
      onFlink ? flinkEngine : localEngine;
  Settings forEngine{};
  forEngine.engine = engine;
  forEngine.flink = readFlinkSettings(keys, onFlink);
  const auto readTasks = [&](const Setting& setting) {
    return readParallelism(setting, forEngine, countSlots);
  };
  Settings settings{
      .parallelism = keys.read("osprey.parallelism", "1", readTasks),
      .batch = {.records = keys.read("osprey.batch.size", batchSize, countUpTo(maxRecords)),
                .bytes = keys.read("osprey.batch.bytes", batchBytes, readBytes)},
      .batchDelay = keys.read("osprey.batch.delay", batchDelay, durationFrom(10us, 1h)),
      .queue = {.batches = keys.read("osprey.queue.batches", queueBatches, countUpTo(maxBatches)),
                .bytes = keys.read("osprey.queue.bytes", "4MB", readBytes)},
      .maxLead = keys.read("osprey.watermark.lead", "131072",
                           countUpTo(std::numeric_limits<std::int64_t>::max())),
      .spins = keys.read("osprey.wait", "sleep", either("sleep", "spin")),
      .chaining = keys.read("osprey.chaining", "true", readFlag),
      .preaggregation = keys.read("osprey.preaggregation", "true", readFlag),
      .skipsUnusedFields = keys.read("osprey.projection", "true", readFlag),
      .progress = keys.read("osprey.progress", "true", readFlag),
      .checkpoint = readCheckpointSettings(keys),
      .workers = {.count = keys.read("osprey.workers.count", "0", countUpTo(maxParallelism, 0)),
                  .timeout = keys.read("osprey.workers.timeout", "30s", durationFrom(500ms, 24h))},
      .restart = {.limit = keys.read("osprey.restart.limit", "5", countUpTo(1'000'000, 0)),
                  .window = keys.read("osprey.restart.window", "10min", durationFrom(1ms, 8760h)),
                  .delay = keys.read("osprey.restart.delay", restartDelay, durationFrom(0ms, 1h))},
      .parallelismOverrides = readOverrides<std::size_t>(keys, "parallelism", readTasks),
      .guaranteeOverrides = readOverrides<Guarantee>(keys, "guarantee", readGuarantee),
      .engine = engine,
      .flink = forEngine.flink,
      .name = readNameOfJob(keys),
      .control = keys.read("osprey.control", "auto", readFlagOrAuto),
      .ui = readUiSettings(keys),
      .scaling = {.least = keys.read("osprey.scaling.min", "1", countUpTo(maxParallelism)),
                  .most = keys.read("osprey.scaling.max", "0", countUpTo(maxParallelism, 0)),
                  .after = keys.read("osprey.scaling.after", "1min", durationFrom(1s, 24h))},
      .discovery = readDiscovery(keys),
      .state = {.memory = keys.read("osprey.state.memory", "auto", readStateMemory),
                .folder = keys.read("osprey.state.dir", "", readPath)},
  };
  keys.refuseUnknown();
  applyScalingLimits(settings);
  if (engine.isolatesTasks && settings.workers.count > 0) {
    throw UsageError{"--workers is for the local engine: on Flink, each task has a process"};
  }
  return settings;
}

DiscoverySettings readDiscoverySettings(const Config& config) {
  KeyReader keys{config};
  return readDiscovery(keys);
}

std::string readJobName(const Config& config) {
  KeyReader keys{config};
  return readNameOfJob(keys);
}

}  // namespace osprey::detail
