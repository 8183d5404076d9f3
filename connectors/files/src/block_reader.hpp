// Reads one task's blocks of the files of a source that does not follow its files.
#pragma once

#include <mutex>

#include "file_reader.hpp"

namespace osprey::detail {

/// What the tasks in one process share. Any thread may call it.
class SharedFiles {
 public:
  /// `decoding` must outlive it.
  explicit SharedFiles(const ReadSpec& decoding) : decoding_{&decoding} {}

  /// A pipe keeps one reader through restarts, because a new reader would start inside a record.
  std::shared_ptr<FileReader> open(const FileShare& file);

  // These two pass a pipe's reader from the tasks of one plan to those of the next.
  void takePipe(const FileShare& file, KeptConnections& kept);
  void leavePipe(const FileShare& file, KeptConnections& kept);

  /// Returns where the first record of a block starts. A task cannot find that from the bytes
  /// there, which may be inside quotes, and it would not know the line number. So the file is split
  /// into records once, just ahead of the tasks. That is many times faster than decoding it.
  Position startOf(const FileShare& file, std::uint64_t block);
  /// Closes what `startOf` keeps open for a file that will not be read for a while.
  void pause(const FileShare& file);

 private:
  struct Index {
    std::mutex mutex;  // guards the rest
    std::unique_ptr<FileReader> scanner;
    std::uint64_t first = 0;
    std::vector<Position> starts;  // by block, from the first
  };

  Index& indexOf(const FileShare& file);

  const ReadSpec* decoding_;
  std::mutex mutex_;  // guards the maps, which are by split
  std::map<std::uint64_t, Index> indexes_;
  std::map<std::uint64_t, std::shared_ptr<FileReader>> pipes_;
};

/// The reader keeps `files` up to date, and the arguments must outlive it. If the plan allows, it
/// first reads the start of every file. Otherwise a file that is read later would hold the
/// watermark below the time of its first record.
std::unique_ptr<SourceReader> readBlocks(SharedFiles& shared, std::span<FileShare> files,
                                         const TaskContext& task);

}  // namespace osprey::detail
