// The commands for pipelines that are written in YAML.
#pragma once

#include "commands.hpp"

namespace osprey::cli {

int runPipeline(const Call& call);
int checkPipeline(const Call& call);
int listPlugins(const Call& call);

}  // namespace osprey::cli
