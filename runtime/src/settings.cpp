#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <osprey/config/text.hpp>
#include <osprey/runtime/key_group.hpp>
#include <osprey/runtime/settings.hpp>

#include "engines.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view overrides = "osprey.operators";
constexpr std::string_view overridden = ".parallelism";
constexpr std::array connectorSections{sourcesSection, kafkaSection, tablesSection};

/// `flink` keeps the cluster's answer, if it has to be asked what `auto` is.
std::size_t readParallelism(const Setting& setting, FlinkSettings& flink) {
  try {
    if (setting.text() != "auto") return setting.integer(1, maxParallelism);
  } catch (const UsageError&) {
    (void)setting.text();  // an unset variable has the better message
    setting.refuse(fmt::format("a whole number from 1 to {}, or auto", maxParallelism));
  }
  if (!flink.chosen) return usableCores();
  if (flink.slots == 0) flink.slots = freeFlinkSlots(flink);
  return std::clamp<std::size_t>(flink.slots, 1, maxParallelism);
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

/// Gives whether it is the second of the two.
auto either(std::string_view first, std::string_view second) {
  return [=](const Setting& setting) {
    if (setting.text() != first && setting.text() != second)
      setting.refuse(fmt::format("{} or {}", first, second));
    return setting.text() == second;
  };
}

Ending readEnding(const Setting& setting) {
  return either("suspend", "drain")(setting) ? Ending::Drain : Ending::Suspend;
}

bool isOfConnectors(const std::string& key) {
  return std::ranges::any_of(connectorSections, [&](std::string_view section) {
    return (key + '.').starts_with(std::string{section} + '.');
  });
}

/// Reads keys, and remembers which, so that the rest can be refused.
class KeyReader {
 public:
  explicit KeyReader(const Config& config) : config_{config} {}

  /// The fallback is written as a user would write it, since `--print-config` shows it.
  template <class Fallback, class Read>
  auto read(const std::string& key, Fallback fallback, Read parse) {
    known_.push_back(key);
    if (const Setting setting = ConfigAccess::at(config_, key); setting.given()) {
      return parse(setting);
    }
    config_.set(key, config_.get(key, std::move(fallback)));
    return parse(ConfigAccess::at(config_, key));
  }

  std::vector<ParallelismOverride> readOverrides(FlinkSettings& flink) {
    std::vector<ParallelismOverride> found;
    const Setting section = ConfigAccess::at(config_, overrides);
    if (!section.given()) return found;
    for (const std::string& path : section.paths()) {
      const Setting setting = section.child(path);
      if (!path.ends_with(overridden)) {
        const std::string pattern =
            path == overridden.substr(1) ? "*" : path.substr(0, path.rfind('.'));
        refuse(setting, fmt::format("{}.{}{}", overrides, pattern, overridden));
      }
      known_.push_back(setting.key());
      found.push_back({path.substr(0, path.size() - overridden.size()),
                       readParallelism(setting, flink), setting.origin()});
    }
    return found;
  }

  /// Any keys at all, with their values as text.
  std::map<std::string, std::string> readSection(const std::string& key) {
    known_.push_back(key);
    std::map<std::string, std::string> values;
    const Setting section = ConfigAccess::at(config_, key);
    if (!section.given()) return values;
    for (const std::string& path : section.paths()) {
      known_.push_back(section.child(path).key());
      values[path] = section.child(path).text();
    }
    return values;
  }

  void refuseUnknown() {
    known_.emplace_back(overrides);
    const Setting section = ConfigAccess::at(config_, "osprey");
    for (const std::string& path : section.paths()) {
      if (isOfConnectors(section.key() + '.' + path)) continue;
      const Setting setting = section.child(path);
      // A section that is left empty, such as `batch:`, is not a mistake.
      const bool known = std::ranges::any_of(known_, [&](const std::string& key) {
        return key == setting.key() || key.starts_with(setting.key() + '.');
      });
      if (!known) refuse(setting, suggest(setting.key()));
    }
  }

 private:
  [[nodiscard]] std::string suggest(const std::string& key) const {
    std::vector<std::string> candidates = known_;
    if (key.ends_with(overridden) && std::ranges::count(key, '.') > 2) {
      candidates.push_back(std::string{overrides} + key.substr(key.find('.', key.find('.') + 1)));
    }
    const std::size_t end = std::min(key.find('.', key.find('.') + 1), key.size());
    for (const std::string_view section : connectorSections) {
      if (isNearMiss(key.substr(0, end), section)) return std::string{section} + key.substr(end);
    }
    return nearest(key, candidates);
  }

  [[noreturn]] static void refuse(const Setting& setting, const std::string& meant) {
    throw UsageError{fmt::format("{}: unknown key {}; did you mean {}?", setting.origin(),
                                 setting.key(), meant)};
  }

  Config config_;  // a copy that takes the fallbacks, and shares the record of what was read
  std::vector<std::string> known_;
};

CheckpointSettings readCheckpointSettings(KeyReader& keys) {
  return {.folder = keys.read("osprey.checkpoint.dir", "", readPath),
          .interval = keys.read("osprey.checkpoint.interval", "10s", durationFrom(1ms, 24h)),
          .keep = keys.read("osprey.checkpoint.keep", "3", countUpTo(1000)),
          .guarantee = keys.read("osprey.checkpoint.guarantee", "exactly-once", readGuarantee),
          .onStop = keys.read("osprey.checkpoint.stop", "suspend", readEnding),
          .savepoint = keys.read("osprey.checkpoint.savepoint", "", readPath),
          .discard = keys.read("osprey.checkpoint.discard", std::vector<std::string>{}, readNames)};
}

/// They are read on any engine, so that one file can serve both.
FlinkSettings readFlinkSettings(KeyReader& keys) {
  const bool chosen = keys.read("osprey.engine", "local", either("local", "flink"));
  // Its variables need to be set only where it is used.
  const auto readUrl = [&](const Setting& setting) { return chosen ? readPath(setting) : ""; };
  return {.chosen = chosen,
          .url = keys.read("osprey.flink.url", "http://127.0.0.1:8081", readUrl),
          .name = keys.read("osprey.flink.name", "", readPath),
          .detached = keys.read("osprey.flink.detached", "false", readFlag),
          .shipsLibraries = keys.read("osprey.flink.libraries", "host", either("host", "ship")),
          .slots = keys.read("osprey.flink.slots", "0", countUpTo(1'000'000, 0)),
          .timeout = keys.read("osprey.flink.timeout", "30s", durationFrom(3s, 24h)),
          .stall = keys.read("osprey.flink.stall", "10min", durationFrom(1s, 8760h)),
          .options = keys.readSection("osprey.flink.options")};
}

}  // namespace

std::size_t usableCores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return std::clamp<std::size_t>(CPU_COUNT(&allowed), 1, maxParallelism);
}

Settings readSettings(const Config& config) {
  constexpr std::int64_t mostRecords = 1U << 20U;
  constexpr std::int64_t mostBatches = 1U << 16U;
  KeyReader keys{config};
  FlinkSettings flink = readFlinkSettings(keys);
  const auto readTasks = [&](const Setting& setting) { return readParallelism(setting, flink); };
  // On Flink, a batch passes several threads and sockets on its way to the next task.
  const char* const batchSize = flink.chosen ? "8192" : "1024";
  const char* const batchDelay = flink.chosen ? "10ms" : "1ms";
  const char* const queueBatches = flink.chosen ? "4" : "32";
  // Flink takes some 20 s to notice that a host has gone, and until then each restart fails.
  const char* const restartDelay = flink.chosen ? "1s" : "100ms";
  Settings settings{
      .parallelism = keys.read("osprey.parallelism", "1", readTasks),
      .batch = {.records = keys.read("osprey.batch.size", batchSize, countUpTo(mostRecords)),
                .bytes = keys.read("osprey.batch.bytes", "1MB", readBytes)},
      .batchDelay = keys.read("osprey.batch.delay", batchDelay, durationFrom(10us, 1h)),
      .queue = {.batches = keys.read("osprey.queue.batches", queueBatches, countUpTo(mostBatches)),
                .bytes = keys.read("osprey.queue.bytes", "4MB", readBytes)},
      .mostLead = keys.read("osprey.watermark.lead", "131072",
                            countUpTo(std::numeric_limits<std::int64_t>::max())),
      .chaining = keys.read("osprey.chaining", "true", readFlag),
      .preaggregation = keys.read("osprey.preaggregation", "true", readFlag),
      .progress = keys.read("osprey.progress", "true", readFlag),
      .checkpoint = readCheckpointSettings(keys),
      .workers = {.count = keys.read("osprey.workers.count", "0", countUpTo(maxParallelism, 0)),
                  .timeout = keys.read("osprey.workers.timeout", "30s", durationFrom(500ms, 24h))},
      .restart = {.limit = keys.read("osprey.restart.limit", "5", countUpTo(1'000'000, 0)),
                  .window = keys.read("osprey.restart.window", "10min", durationFrom(1ms, 8760h)),
                  .delay = keys.read("osprey.restart.delay", restartDelay, durationFrom(0ms, 1h))},
      .overrides = keys.readOverrides(flink),
      .flink = std::move(flink),
  };
  keys.refuseUnknown();
  if (settings.flink.chosen && settings.workers.count > 0) {
    throw UsageError{"--workers is for the local engine: on Flink, each task has a process"};
  }
  return settings;
}

}  // namespace osprey::detail
