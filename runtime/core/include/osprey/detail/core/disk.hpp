// The file operations that decide what survives a crash. A test can replace them.
#pragma once

#include <osprey/detail/core/descriptor.hpp>
#include <string>

namespace osprey::detail {

/// Any thread may call it.
class Disk {
 public:
  virtual ~Disk() = default;

  virtual std::error_code write(int descriptor, std::string_view bytes);
  /// Syncs the contents of a file, or the entries of a folder.
  virtual std::error_code sync(int descriptor);
  virtual std::error_code rename(const std::string& from, const std::string& to);

  /// Makes the file's name survive a crash, by syncing the folder that holds it.
  std::error_code syncParentFolder(const std::string& path);
  /// Creates the folder and any missing parents, and syncs each so that it survives a crash.
  std::error_code makeFolder(const std::string& path);
};

/// Throws an `Error` that names the file, if there is an error.
void checkWrite(const std::string& path, std::error_code error);

/// Makes the path absolute, for a process with another working directory. An empty path or a URL is
/// returned unchanged.
std::string toAbsolutePath(const std::string& path);

}  // namespace osprey::detail
