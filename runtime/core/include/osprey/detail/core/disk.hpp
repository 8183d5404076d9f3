// The file operations of one job that decide what survives a crash, and the locks on its outputs. A
// test can replace the operations.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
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

  /// Locks a file or a folder against other jobs, as `takeLock` does, unless this job has the lock.
  std::error_code lockOutput(const std::string& path, int openFlags);
  /// Makes `lockOutput` try again for this long. A task that has been cut off from its cluster
  /// keeps its locks until it notices.
  void waitForLocks(std::chrono::nanoseconds limit) { lockWait_ = limit; }
  /// Lets another job, or another plan of this one, write the outputs.
  void unlockOutputs();

 private:
  std::atomic<std::chrono::nanoseconds> lockWait_{};
  std::mutex mutex_;                                                     // guards `locks_`
  std::map<std::pair<std::uint64_t, std::uint64_t>, Descriptor> locks_;  // by device and inode
};

/// Throws an `Error` that names the file, if there is an error.
void checkWrite(const std::string& path, std::error_code error);

/// Makes the path absolute, for a process with another working directory. An empty path or a URL is
/// returned unchanged.
std::string toAbsolutePath(const std::string& path);

}  // namespace osprey::detail
