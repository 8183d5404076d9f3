// Keeps rows on disk until their Parquet file is written. That file cannot be continued after a
// crash, and the types of a `Record`'s columns are known only when all its rows have been seen.
#pragma once

#include <osprey/detail/core/disk.hpp>

#include "datum/datum.hpp"

namespace osprey::detail {

/// Appends a row in the spool's own encoding.
void appendRow(std::string& rows, const Datum& row);
/// Calls `visit` for each row that `appendRow` has appended.
void forEachRow(std::string_view rows, const std::function<void(const Datum&)>& visit);

/// A file of chunks, each with its size and a checksum before it. Every member throws `Error`.
class RowSpool {
 public:
  /// Creates the file, or cuts it to `length`.
  RowSpool(std::string path, std::uint64_t length, Disk& disk);

  [[nodiscard]] std::uint64_t length() const { return length_; }
  /// Returns the chunk's offset.
  std::uint64_t append(std::string_view chunk);
  /// Returns the chunk at `offset`, and moves that to the next one.
  [[nodiscard]] std::string read(std::uint64_t& offset) const;
  void sync();
  void clear();

 private:
  std::string path_;
  Disk* disk_;
  Descriptor file_;
  std::uint64_t length_;
  bool isSynced_ = false;
};

}  // namespace osprey::detail
