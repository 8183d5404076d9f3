#include "files/outputs.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <osprey/detail/core/log.hpp>

namespace osprey::detail {

bool namesFolder(const std::string& path) {
  std::error_code missing;
  return path.ends_with('/') || std::filesystem::is_directory(path, missing);
}

std::string absoluteOutputPath(const std::string& path) {
  return (std::filesystem::absolute(path) / "").lexically_normal().parent_path();
}

void lockOutput(const std::string& path, const TaskContext& task, int openFlags) {
  const std::error_code error = diskOf(task).lockOutput(path, openFlags);
  if (!error) return;
  throw Error{fmt::format(
      "cannot write '{}': {}", path,
      error == std::errc::device_or_resource_busy ? "another job is writing it" : error.message())};
}

void warnOfMove(const std::string& path, const SinkState& saved, const TaskContext& job) {
  logWarning(fmt::format("{} now writes '{}', and what it wrote before stays in '{}'", job.name(),
                         path, saved.path));
}

}  // namespace osprey::detail
