// Pipelines that are written in YAML, and the built-in plugins. Link to osprey::plugins.
#pragma once

#include <osprey/plugin.hpp>

namespace osprey {

/// Those on `Record`, which docs/pipelines.md lists.
void addBuiltInPlugins(Plugins& plugins);

/// Adds the operators that the configuration lists under `operators`, and checks the plan. Throws
/// `UsageError`, with every mistake that it has found and its line.
void addOperators(Environment& env);

}  // namespace osprey
