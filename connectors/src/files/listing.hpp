// Finds the files that a source's paths stand for.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <osprey/runtime/time.hpp>
#include <string>
#include <vector>

namespace osprey::detail {

inline constexpr std::string_view standardStream = "-";

inline bool isCompressed(std::string_view path) { return path.ends_with(".gz"); }

struct InputFile {
  std::string path;
  /// A pipe or a device is not, and can only be read from its start.
  bool regular = false;
  std::uint64_t size = 0;
  Timestamp modified{};
  std::pair<std::uint64_t, std::uint64_t> deviceAndInode{};
};

InputFile describeFile(std::string path, const struct stat& status);

/// What a file, a glob or a folder stands for now, by name. Throws `Error` if a folder cannot be
/// read.
std::vector<InputFile> filesAt(const std::string& path);

/// The deepest folder that the path names without a pattern.
std::string folderOf(const std::string& path);

/// Why `filesAt` found nothing.
std::string_view whyNoFiles(const std::string& path);

/// Throws an `Error` that says why `path` cannot be read.
[[noreturn]] void refuseToRead(std::string_view path, std::string_view cause);

}  // namespace osprey::detail
