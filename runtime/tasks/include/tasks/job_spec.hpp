// Everything that an engine needs to run a job: its topology, settings and configuration.
#pragma once

#include <osprey/detail/core/disk.hpp>
#include <osprey/detail/core/kept_connections.hpp>
#include <osprey/detail/core/settings.hpp>
#include <osprey/detail/core/topology.hpp>

#include "tasks/properties.hpp"

namespace osprey::detail {

/// Whether a job may treat the process as its own: handle signals and write to the terminal.
enum class Role : std::uint8_t { Embedded, Program };

inline constexpr std::array<std::string_view, 3> planViews{"logical", "expanded", "physical"};

struct JobSpec {
  Topology topology;
  Settings settings;
  Config config;
  Role role = Role::Embedded;
  /// The plan as lines of text. Each worker must build the same plan.
  std::string plan{};
  /// The working directory for workers. It is recorded since the program may change directory while
  /// it builds the plan.
  std::string folder{};
  /// The configuration from the flags and their files, before the program added to it.
  Config given{};
  std::shared_ptr<Disk> disk = std::make_shared<Disk>();
  std::shared_ptr<Properties> properties = std::make_shared<Properties>();
  std::shared_ptr<KeptConnections> keptConnections = std::make_shared<KeptConnections>();
  /// From compiling the plan.
  std::vector<std::string> warnings{};
  /// The id or the name of a running job that this one is to replace. Empty if there is none.
  std::string takesOver{};

  // The runtime does not depend on the compiler, so it uses these callbacks.
  /// Prints the plan as `text`, `dot`, `json` or `svg`. For `svg`, `view` is one of `planViews`.
  /// Throws `Error`.
  std::function<std::string(std::string_view format, std::string_view view)> printPlan{};
  /// Compiles the same job with other settings. Throws `Error`.
  std::function<JobSpec(const Settings& settings)> recompile{};
  /// Builds the job from another file, with the flags that it was started with. It is set only for
  /// a pipeline that the `osprey` command runs. Throws `Error`.
  std::function<JobSpec(const std::string& file)> loadPipeline{};
};

}  // namespace osprey::detail
