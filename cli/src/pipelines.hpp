// The commands for pipelines that are written in YAML.
#pragma once

#include "commands.hpp"

namespace osprey::cli {

int runPipeline(const Invocation& invocation);
int checkPipeline(const Invocation& invocation);
int applyPipeline(const Invocation& invocation);
int listPlugins(const Invocation& invocation);

}  // namespace osprey::cli
