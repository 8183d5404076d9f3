#include <fmt/format.h>

#include <algorithm>
#include <osprey/dsl/run.hpp>
#include <osprey/runtime/log.hpp>

#include "flags.hpp"

namespace osprey {
namespace {

enum ExitCode : std::uint8_t { Succeeded, Failed, CalledWrongly };

void buildAndExecute(const std::shared_ptr<detail::Pipeline>& pipeline,
                     const std::function<void(Environment&)>& build) {
  Environment env{pipeline};
  build(env);
  if (!pipeline->started) env.execute();
  if (pipeline->unheardFailure) std::rethrow_exception(pipeline->unheardFailure);

  // Only now, since a task may read the configuration as it runs.
  std::ranges::for_each(detail::ConfigAccess::unused(pipeline->config), detail::warn);
  if (!pipeline->args.empty() && !pipeline->argsRead) {
    detail::warn(fmt::format("nothing reads the arguments: {}", fmt::join(pipeline->args, " ")));
  }
}

}  // namespace

int run(int argc, const char* const* argv, const std::function<void(Environment&)>& build) {
  try {
    const auto pipeline = std::make_shared<detail::Pipeline>();
    pipeline->role = detail::Role::Program;
    if (detail::readFlags(argc, argv, *pipeline)) buildAndExecute(pipeline, build);
    return Succeeded;
  } catch (const detail::OnlyPrinted&) {
    return Succeeded;
  } catch (const UsageError& error) {
    detail::say(error.what());
    return CalledWrongly;
  } catch (...) {
    detail::say(detail::describeCurrentException());
    return Failed;
  }
}

}  // namespace osprey
