// Cuts one block of a file, or all of a pipe, into lines.
#pragma once

#include <osprey/dsl/parts.hpp>

#include "blocks.hpp"

namespace osprey::detail {

/// A line belongs to the block that it starts in, and is read to its end wherever that is.
class LineReader {
 public:
  LineReader(std::string path, const Block& block, std::size_t maxLineBytes);
  LineReader(const LineReader&) = delete;
  LineReader& operator=(const LineReader&) = delete;
  ~LineReader();

  /// Reads once, without blocking, and pushes the lines that are then whole.
  Poll next(Collector<std::string>& out);
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  /// Appends to `pending_`. How many bytes, or nothing if there are none yet.
  std::optional<std::size_t> read();
  void take(std::string_view line, Collector<std::string>& out);
  void takeRest(Collector<std::string>& out);
  void check(std::string_view line) const;

  std::string path_;
  std::size_t maxLineBytes_;
  int descriptor_;
  std::uint64_t end_;
  bool skipping_;           // the line at `position_` belongs to the block before
  std::uint64_t position_;  // where in the file the next line starts
  std::string pending_;     // what has been read of that line
};

}  // namespace osprey::detail
