#include <algorithm>
#include <osprey/compiler/plan.hpp>
#include <osprey/dsl/operators/print.hpp>
#include <osprey/runtime/log.hpp>

#include "pipeline.hpp"

namespace osprey {
namespace {

std::string print(const detail::Plan& plan, DagFormat format) {
  if (format == DagFormat::Dot) return detail::printDot(plan);
  return format == DagFormat::Json ? detail::printJson(plan) : detail::printText(plan);
}

detail::Plan compileAndWarn(const detail::Graph& graph, const detail::Settings& settings) {
  detail::Plan plan = detail::compile(graph, settings);
  std::ranges::for_each(plan.warnings, detail::warn);
  return plan;
}

}  // namespace

Environment::Environment() : Environment{std::make_shared<detail::Pipeline>()} {}
Environment::Environment(const Config& config) : Environment{} { pipeline_->config = config; }
Environment::Environment(std::shared_ptr<detail::Pipeline> pipeline)
    : pipeline_{std::move(pipeline)} {}
Environment::~Environment() = default;

Config& Environment::config() { return pipeline_->config; }
const Config& Environment::config() const { return pipeline_->config; }

const std::vector<std::string>& Environment::args() const {
  pipeline_->argsRead = true;
  return pipeline_->args;
}

std::string Environment::explain(DagFormat format) const {
  return print(detail::compile(pipeline_->graph, detail::readSettings(config())), format);
}

Job Environment::start() {
  detail::Pipeline& pipeline = *pipeline_;
  if (pipeline.started) throw Error{"an environment runs once: make a new one for another job"};
  const detail::Settings settings = detail::readSettings(pipeline.config);
  if (pipeline.printConfig) detail::writeToStdout(detail::ConfigAccess::describe(pipeline.config));
  if (pipeline.printDag) {
    detail::writeToStdout(print(compileAndWarn(pipeline.graph, settings), *pipeline.printDag));
  }
  if (pipeline.printConfig || pipeline.printDag) throw detail::NothingToRun{};

  detail::Plan plan = pipeline.worker == nullptr ? compileAndWarn(pipeline.graph, settings)
                                                 : detail::compile(pipeline.graph, settings);
  pipeline.started = true;
  detail::JobSpec job{.topology = detail::emitTopology(plan),
                      .settings = settings,
                      .config = pipeline.config,
                      .role = pipeline.role,
                      .folder = pipeline.folder,
                      .given = pipeline.given,
                      .disk = pipeline.disk};
  // Workers read the configuration for themselves, and so could come to another.
  if (settings.workers.count > 0) job.plan = pipeline.givenInWords;
  if (pipeline.worker != nullptr || settings.spread()) job.plan += detail::printInFull(plan);
  if (pipeline.worker != nullptr) pipeline.worker->serve(job);

  auto launch = std::make_unique<detail::Launch>();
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
