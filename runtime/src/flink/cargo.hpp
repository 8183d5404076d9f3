// The one file that a job is submitted as: the bridge's jar, with the job in front of it.
#pragma once

#include <osprey/runtime/engine.hpp>

namespace osprey::detail::flink {

/// Cargo.java reads it. Throws `UsageError` as `manifestOf` does.
std::string jarOf(const JobSpec& job, std::uint64_t run);

}  // namespace osprey::detail::flink
