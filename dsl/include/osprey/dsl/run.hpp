// The `main` of a program that is one pipeline.
#pragma once

#include <functional>
#include <osprey/dsl/environment.hpp>

namespace osprey {

/// Reads the flags, calls `build`, and executes the pipeline unless `build` has. Returns 0, or 1
/// after a failure, or 2 after a wrong call. docs/guide.md lists the flags.
int run(int argc, const char* const* argv, const std::function<void(Environment&)>& build);

}  // namespace osprey
