#include "state/memory_limit.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace osprey::detail {

std::size_t memoryLimit(const std::string& root) {
  auto least = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::ifstream groups{root + "/proc/self/cgroup"};
  // A line has a number, the controllers and the group. Version 2 names no controllers.
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* const file = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    for (std::filesystem::path path = group;; path = path.parent_path()) {
      std::ifstream text{
          fmt::format("{}/sys/fs/cgroup/{}{}/{}", root, controllers, path.string(), file)};
      if (std::size_t limit = 0; text >> limit) least = std::min(least, limit);
      if (!path.has_relative_path()) break;
    }
  }
  return least;
}

std::string formatBytes(std::size_t bytes) {
  constexpr double step = 1024;
  auto amount = static_cast<double>(bytes) / step;
  const char* unit = "KB";
  for (const char* larger : {"MB", "GB", "TB"}) {
    if (amount < step) break;
    amount /= step;
    unit = larger;
  }
  return fmt::format("{:.4g}{}", amount, unit);
}

}  // namespace osprey::detail
