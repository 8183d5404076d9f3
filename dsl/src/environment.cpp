#include <algorithm>
#include <osprey/detail/compiler/plan.hpp>
#include <osprey/detail/core/log.hpp>
#include <osprey/detail/dsl/operators/print.hpp>

#include "flags.hpp"

namespace osprey {
namespace {

std::string print(const detail::Plan& plan, DagFormat format, std::string_view view = "physical") {
  if (format == DagFormat::Svg) return detail::printSvg(plan, view);
  if (format == DagFormat::Dot) return detail::printDot(plan);
  return format == DagFormat::Json ? detail::printJson(plan) : detail::printText(plan);
}

detail::JobSpec loadPipeline(const detail::Pipeline& running, const std::string& file);

detail::JobSpec jobSpecOf(const std::shared_ptr<const detail::Pipeline>& pipeline,
                          const detail::Plan& plan, const detail::Settings& settings,
                          const Config& config) {
  detail::JobSpec job{.topology = detail::emitTopology(plan),
                      .settings = settings,
                      .config = config,
                      .role = pipeline->role,
                      .folder = pipeline->folder,
                      .given = pipeline->given,
                      .disk = pipeline->disk,
                      .properties = pipeline->properties,
                      .keptConnections = pipeline->keptConnections,
                      .warnings = plan.warnings,
                      .takesOver = pipeline->takesOver};
  job.topology.metricRegistry = pipeline->metricRegistry;
  if (pipeline->worker != nullptr || settings.isMultiProcess())
    job.plan = detail::printInFull(plan) + pipeline->metricRegistry->describe();
  job.printPlan = [kept = std::make_shared<const detail::Plan>(plan)](std::string_view format,
                                                                      std::string_view view) {
    return print(*kept, detail::formatNamed(format), view);
  };
  job.recompile = [pipeline, config](const detail::Settings& changed) {
    return jobSpecOf(pipeline, detail::compile(pipeline->graph, changed), changed, config);
  };
  if (pipeline->rebuild)
    job.loadPipeline = [pipeline](const std::string& file) {
      return loadPipeline(*pipeline, file);
    };
  return job;
}

/// Freezes the pipeline, which has been compiled to `plan`.
detail::JobSpec freeze(const std::shared_ptr<detail::Pipeline>& pipeline, const detail::Plan& plan,
                       const detail::Settings& settings) {
  pipeline->started = true;
  pipeline->properties->nameOwners([&](detail::NodeId id) { return plan.written.at(id).name; });
  return jobSpecOf(pipeline, plan, settings, pipeline->config);
}

detail::JobSpec loadPipeline(const detail::Pipeline& running, const std::string& file) {
  const std::shared_ptr<detail::Pipeline> next = running.rebuild(file);
  next->rebuild = running.rebuild;
  next->disk = running.disk;
  next->keptConnections = running.keptConnections;
  const detail::Settings settings = detail::readSettingsForEngine(next->config);
  return freeze(next, detail::compile(next->graph, settings), settings);
}

detail::Plan compileAndWarn(const detail::Graph& graph, const detail::Settings& settings) {
  detail::Plan plan = detail::compile(graph, settings);
  std::ranges::for_each(plan.warnings, detail::logWarning);
  return plan;
}

}  // namespace

Environment::Environment() : Environment{std::make_shared<detail::Pipeline>()} {}
Environment::Environment(const Config& config) : Environment{} { pipeline_->config = config; }
Environment::Environment(std::shared_ptr<detail::Pipeline> pipeline)
    : Declarations{*pipeline}, pipeline_{std::move(pipeline)} {}
Environment::~Environment() = default;

Config& Environment::config() { return pipeline_->config; }
const Config& Environment::config() const { return pipeline_->config; }

const std::vector<std::string>& Environment::args() const {
  pipeline_->argsRead = true;
  return pipeline_->args;
}

void Environment::onLog(std::function<void(const LogEntry&)> handler) {
  pipeline_->log.sink->setHandler(std::move(handler));
}

std::string Environment::explain(DagFormat format) const {
  return print(detail::compile(pipeline_->graph, detail::readSettingsForEngine(config())), format);
}

Job Environment::start() {
  detail::Pipeline& pipeline = *pipeline_;
  if (pipeline.started) throw Error{"an environment runs once: make a new one for another job"};
  const detail::LogScope logScope{pipeline.log};
  detail::Settings settings = detail::readSettingsForEngine(pipeline.config);
  if (pipeline.log.sink->hasHandler()) settings.progress = false;
  if (pipeline.worker != nullptr)
    settings.parallelism = pipeline.worker->parallelism().value_or(settings.parallelism);
  if (pipeline.printConfig) detail::writeToStdout(detail::ConfigAccess::describe(pipeline.config));
  if (pipeline.printDag) {
    detail::writeToStdout(print(compileAndWarn(pipeline.graph, settings), *pipeline.printDag));
  }
  if (pipeline.printConfig || pipeline.printDag) throw detail::NothingToRun{};

  const detail::Plan plan = pipeline.worker == nullptr ? compileAndWarn(pipeline.graph, settings)
                                                       : detail::compile(pipeline.graph, settings);
  detail::JobSpec job = freeze(pipeline_, plan, settings);
  if (pipeline.worker != nullptr) pipeline.worker->serve(job);

  auto launch = std::make_unique<detail::JobResources>();
  launch->pipeline = pipeline_;
  launch->warnings = plan.warnings;
  launch->execution = detail::startJob(std::move(job));
  if (pipeline.role == detail::Role::Program && launch->execution->detached()) {
    throw detail::NothingToRun{};
  }
  return Job{std::move(launch)};
}

RunReport Environment::execute() { return start().wait(); }

}  // namespace osprey
