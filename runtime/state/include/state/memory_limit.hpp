// How much memory this process may have.
#pragma once

#include <string>

namespace osprey::detail {

/// The machine's memory, or the lowest limit of the process's control groups if that is less. A
/// test may give another `root` for the files under `/proc` and `/sys`.
std::size_t memoryLimit(const std::string& root = "");

/// Such as `256MB` or `1.5GB`, in the units that a setting takes.
std::string formatBytes(std::size_t bytes);

}  // namespace osprey::detail
