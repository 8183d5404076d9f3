// Starts a topology, and steers it while it runs.
#pragma once

#include <osprey/runtime/report.hpp>
#include <osprey/runtime/settings.hpp>
#include <osprey/runtime/topology.hpp>

namespace osprey::detail {

/// A running topology. Any thread may call it. Destroying it stops the job and waits.
class Execution {
 public:
  virtual ~Execution() = default;
  /// Ends the sources. What they have already given still reaches the sinks.
  virtual void stop() = 0;
  /// Returns when every task has ended, or throws the job's first failure.
  virtual void wait() = 0;
  [[nodiscard]] virtual RunReport report() const = 0;
};

/// Whether a job may treat the process as its own: handle signals and write to the terminal.
enum class Role : std::uint8_t { Embedded, Program };

/// Runs each task on a thread of this process, with ZeroMQ between the stages.
std::unique_ptr<Execution> startLocally(Topology topology, const Settings& settings,
                                        const Config& config, Role role);

}  // namespace osprey::detail
