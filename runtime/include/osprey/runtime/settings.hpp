// The configuration keys under `osprey`, read and checked. docs/configuration.md describes them.
#pragma once

#include <osprey/config/config.hpp>
#include <osprey/runtime/outlet.hpp>

namespace osprey::detail {

/// The keys under this one are not the engine's. Sources read and check them.
inline constexpr std::string_view sourcesSection = "osprey.read";

/// What may wait between one sending task and one receiving task.
struct QueueLimits {
  std::size_t batches;
  std::size_t bytes;
};

struct ParallelismOverride {
  std::string pattern;
  std::size_t parallelism;
  std::string origin;
};

struct Settings {
  std::size_t parallelism;
  BatchLimits batch;
  Duration batchDelay;
  QueueLimits queue;
  std::size_t mostLead;
  bool chaining;
  bool preaggregation;
  bool progress;
  std::vector<ParallelismOverride> overrides;  // weakest first
};

/// Throws `UsageError` for a wrong value or an unknown key.
Settings readSettings(const Config& config);

}  // namespace osprey::detail
