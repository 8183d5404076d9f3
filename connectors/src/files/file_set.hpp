// The files of a source that ends, as all its tasks see them.
#pragma once

#include <mutex>

#include "files/file_reader.hpp"
#include "files/listing.hpp"

namespace osprey::detail {

/// Any thread may call it.
class FileSet {
 public:
  /// Throws `Error` if a path matches nothing. `decoding` must outlive it.
  explicit FileSet(const Decoding& decoding);

  [[nodiscard]] const Decoding& decoding() const { return *decoding_; }
  /// In the order of the paths, and by name within one. Only a plain file has its size.
  [[nodiscard]] const std::vector<InputFile>& files() const { return files_; }

  /// Where the first record of the block at `offset` starts. No task could tell that from the bytes
  /// there, which may be within quotes, or know its line. So the file is cut once from its start,
  /// just ahead of the tasks, which is many times faster than decoding it.
  Position startOf(std::size_t file, std::uint64_t offset);

 private:
  struct Index {
    std::mutex mutex;  // guards the rest
    std::unique_ptr<FileReader> scout;
    std::vector<Position> starts{Position{}};  // by block
  };

  const Decoding* decoding_;
  std::vector<InputFile> files_;
  std::vector<Index> indexes_;
};

/// The blocks of one task.
std::unique_ptr<Reading> readBlocks(FileSet& files, const TaskContext& task, Positions& positions);

}  // namespace osprey::detail
