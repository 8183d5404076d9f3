#include "engines.hpp"

#include <fmt/format.h>

#include "local/local_engine.hpp"

namespace osprey::detail {
namespace {

const Engine& engineOf(const Settings& settings) {
  if (settings.engine.name == "local") return localEngine();
  if (ospreyFlinkEngine != nullptr) return *ospreyFlinkEngine();
  throw UsageError{
      "this program cannot run on Flink, since it is linked to osprey::core, or to an Osprey that "
      "was built with OSPREY_FLINK off. That needs libcurl, Maven and a JDK"};
}

}  // namespace

Settings readSettingsForEngine(const Config& config) {
  return readSettings(config,
                      [](const Settings& chosen) { return engineOf(chosen).countSlots(chosen); });
}

std::unique_ptr<Execution> startJob(JobSpec job) {
  const Settings& settings = job.settings;
  if (settings.isMultiProcess() && job.role != Role::Program) {
    throw UsageError{fmt::format("{} needs osprey::run, since an embedded job starts no process",
                                 settings.engine.isolatesTasks
                                     ? fmt::format("osprey.engine: {}", settings.engine.name)
                                     : "osprey.workers.count")};
  }
  if (!job.takesOver.empty() && !settings.engine.rescales) {
    throw UsageError{
        fmt::format("--take-over does not work on {}: stop the job, and start it again",
                    settings.engine.title)};
  }
  const Engine& engine = engineOf(settings);
  return engine.start(std::move(job));
}

std::unique_ptr<Worker> joinAsWorker() {
  std::unique_ptr<Worker> worker =
      ospreyFlinkEngine == nullptr ? nullptr : ospreyFlinkEngine()->joinAsWorker();
  return worker ? std::move(worker) : localEngine().joinAsWorker();
}

}  // namespace osprey::detail
