// Finds the files that a source's paths match.
#pragma once

#include <optional>
#include <osprey/detail/kit/positions.hpp>

namespace osprey::detail {

inline constexpr std::string_view standardStream = "-";

inline bool isCompressed(std::string_view path) {
  return path.ends_with(".gz") || path.ends_with(".zst");
}

struct InputFile {
  std::string path;
  /// It is false for a pipe or a device, which can only be read from its start.
  bool regular = false;
  std::uint64_t size = 0;
  Timestamp modified{};
  /// The creation time, or 0 if the file system has none.
  Timestamp born{};
  FileId id{};
  bool folder = false;
  /// The path is a symbolic link. The other members describe its target.
  bool link = false;
  /// The file is still open, but has been deleted.
  bool deleted = false;
};

/// Returns nothing if the file cannot be found, and `errno` then says why.
std::optional<InputFile> describeFile(std::string path);
/// Describes an open file. `path` is only copied into the result.
InputFile describeFile(std::string path, int descriptor);

/// Returns the files that a path, a glob or a folder matches now, sorted by name. Throws `Error` if
/// a folder cannot be read.
std::vector<InputFile> filesAt(const std::string& path);

bool isGlob(std::string_view path);

/// The deepest folder that the path names without a pattern.
std::string folderOf(const std::string& path);

/// Why `filesAt` found nothing.
std::string_view whyNoFiles(const std::string& path);

/// Throws an `Error` that says why `path` cannot be read.
[[noreturn]] void refuseToRead(std::string_view path, std::string_view cause);

}  // namespace osprey::detail
