// Finds the files that a source's paths stand for.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace osprey::detail {

inline constexpr std::string_view stdinPath = "-";

struct InputFile {
  std::string path;
  /// 0 for a pipe or a device, which can only be read from its start.
  std::uint64_t size = 0;
};

/// Looks at the file system once, when first asked. Any thread may call it.
class Listing {
 public:
  explicit Listing(std::vector<std::string> paths) : paths_{std::move(paths)} {}

  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }
  /// In the order of the paths, and by name within one. Throws `Error` if a path matches nothing.
  const std::vector<InputFile>& files();

 private:
  std::vector<std::string> paths_;
  std::mutex mutex_;
  std::optional<std::vector<InputFile>> files_;
};

/// Throws an `Error` that says why `path` cannot be read.
[[noreturn]] void refuseToRead(std::string_view path, std::string_view cause);

}  // namespace osprey::detail
