// What an environment holds.
#pragma once

#include <osprey/detail/core/log_context.hpp>
#include <osprey/dsl/environment.hpp>

#include "engines.hpp"

namespace osprey::detail {

struct Pipeline : std::enable_shared_from_this<Pipeline> {
  Graph graph;
  Config config;
  bool started = false;
  LogContext log{std::make_shared<LogSink>()};
  std::shared_ptr<Disk> disk = std::make_shared<Disk>();
  std::shared_ptr<MetricRegistry> metricRegistry = std::make_shared<MetricRegistry>();
  std::shared_ptr<Properties> properties = std::make_shared<Properties>();
  std::shared_ptr<KeptConnections> keptConnections = std::make_shared<KeptConnections>();
  std::shared_ptr<Plugins> plugins;  // made when it is first asked for

  // Only `run` sets these.
  Role role = Role::Embedded;
  std::string folder;        // the working directory when `run` was called
  Worker* worker = nullptr;  // null unless this process is a worker
  Config given;              // the configuration from flags and files alone
  std::string takesOver;
  /// Builds the pipeline again, with another file in place of its first. It may be empty.
  std::function<std::shared_ptr<Pipeline>(const std::string& file)> rebuild;
  std::optional<DagFormat> printDag;
  bool printConfig = false;
  std::vector<std::string> args;
  bool argsRead = false;
  std::atomic<int> interruption = 0;     // as `Execution::interruption`, once the job has ended
  std::exception_ptr unreportedFailure;  // of a job that was destroyed with no call to `wait`
};

/// What a job holds.
struct JobResources {
  ~JobResources();

  std::shared_ptr<Pipeline> pipeline;
  std::unique_ptr<Execution> execution;
  std::vector<std::string> warnings;  // from compiling the plan
  std::atomic<bool> waited = false;
};

}  // namespace osprey::detail
