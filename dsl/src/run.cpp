#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <osprey/detail/core/log.hpp>
#include <osprey/dsl/run.hpp>

#include "flags.hpp"

namespace osprey {
namespace {

enum ExitCode : std::uint8_t { Succeeded = 0, Failed = 1, CalledWrongly = 2, PlusSignal = 128 };

/// With a handler, a write past the limit on a file's size fails with an error. Unlike ignoring the
/// signal, that does not pass to the programs that this one starts.
void surviveFileSizeLimit() {
  struct sigaction action{};
  if (sigaction(SIGXFSZ, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = [](int /*signal*/) {};
  sigaction(SIGXFSZ, &action, nullptr);
}

void buildAndExecute(const std::shared_ptr<detail::Pipeline>& pipeline,
                     const std::function<void(Environment&)>& build) {
  Environment env{pipeline};
  build(env);
  if (!pipeline->started) env.execute();
  if (pipeline->unreportedFailure) std::rethrow_exception(pipeline->unreportedFailure);

  // Only now, since a task may read the configuration as it runs.
  std::ranges::for_each(detail::ConfigAccess::unused(pipeline->config), detail::logWarning);
  if (!pipeline->args.empty() && !pipeline->argsRead) {
    detail::logWarning(
        fmt::format("nothing reads the arguments: {}", fmt::join(pipeline->args, " ")));
  }
}

/// Logs the exception that is being handled. A worker sends it to its launcher instead, and exits.
ExitCode report(detail::Worker* worker, std::string_view message, ExitCode code) {
  if (worker != nullptr) worker->fail(std::current_exception());
  detail::logError(message);
  return code;
}

using Build = std::function<void(Environment&)>;

std::shared_ptr<detail::Pipeline> makeProgramsPipeline() {
  const auto pipeline = std::make_shared<detail::Pipeline>();
  pipeline->log = {detail::LogContext::ofThisThread().sink};
  pipeline->role = detail::Role::Program;
  std::error_code gone;
  pipeline->folder = std::filesystem::current_path(gone);
  return pipeline;
}

int runProgram(std::span<const char* const> arguments, const Build& build,
               decltype(detail::Pipeline::rebuild) rebuild) {
  const detail::LogContext log{std::make_shared<detail::LogSink>()};
  const detail::LogScope logScope{log};
  std::unique_ptr<detail::Worker> worker;
  try {
    surviveFileSizeLimit();
    worker = detail::joinAsWorker();
    const std::shared_ptr<detail::Pipeline> pipeline = makeProgramsPipeline();
    pipeline->worker = worker.get();
    pipeline->rebuild = std::move(rebuild);
    if (!detail::readFlags(arguments, *pipeline)) return Succeeded;
    buildAndExecute(pipeline, build);
    return pipeline->interruption == 0 ? int{Succeeded} : PlusSignal + pipeline->interruption;
  } catch (const detail::NothingToRun&) {
    return Succeeded;
  } catch (const UsageError& error) {
    return report(worker.get(), error.what(), CalledWrongly);
  } catch (...) {
    return report(worker.get(), detail::describeCurrentException(), Failed);
  }
}

}  // namespace

int run(int argc, const char* const* argv, const Build& build) {
  return runProgram({argv, static_cast<std::size_t>(argc)}, build, {});
}

int detail::runPipelineFile(const std::vector<const char*>& arguments, const Build& build) {
  return runProgram(arguments, build, [&](const std::string& file) {
    std::vector<const char*> changed = arguments;
    changed.at(2) = file.c_str();
    const std::shared_ptr<Pipeline> pipeline = makeProgramsPipeline();
    readFlags(changed, *pipeline);
    Environment env{pipeline};
    build(env);
    return pipeline;
  });
}

}  // namespace osprey
