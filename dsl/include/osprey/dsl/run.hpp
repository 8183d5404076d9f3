// The `main` of a program that is one pipeline.
#pragma once

#include <functional>
#include <osprey/dsl/environment.hpp>

namespace osprey {

/// Runs a program's pipeline: reads the flags, calls `build`, and executes the pipeline unless
/// `build` has done so. Returns the exit code for `main`: 0 on success, 1 after a failure, or 2
/// after a usage error. docs/guide.md lists the flags.
int run(int argc, const char* const* argv, const std::function<void(Environment&)>& build);

namespace detail {

/// As `run`, for `arguments` that start with a name, `--config` and a file. `osprey apply` calls
/// `build` again for another file, so `build` must not start the job.
int runPipelineFile(const std::vector<const char*>& arguments,
                    const std::function<void(Environment&)>& build);

}  // namespace detail
}  // namespace osprey
