// Says whether a job keeps up and, if not, which operator is the cause.
#pragma once

#include "monitor/snapshot.hpp"

namespace osprey::detail {

enum class Health : std::uint8_t { Healthy, BackPressured, WatermarkStalled };

constexpr std::string_view nameOf(Health health) {
  constexpr std::array names{"healthy", "back-pressured", "watermark-stalled"};
  return names.at(static_cast<std::size_t>(health));
}

struct Diagnosis {
  Health health = Health::Healthy;
  std::optional<TaskId> bottleneck{};
  /// One or two sentences.
  std::string summary{};
  /// The busy share of the busiest thread, among those that a rescale would add to or take from.
  double scalableLoad = 0;
};

/// A spout is never the bottleneck, since one that waits in `next` looks like one that works there.
Diagnosis diagnose(const Snapshot& snapshot);

}  // namespace osprey::detail
