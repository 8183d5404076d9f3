// Deals files to tasks in small blocks, in order, so that the tasks stay close to each other.
#pragma once

#include <limits>
#include <optional>
#include <span>

#include "files/listing.hpp"

namespace osprey::detail {

/// Stands for the records that start from byte `begin` up to byte `end`.
struct Block {
  static constexpr std::uint64_t bytes = 1U << 20U;
  /// The last block of a file takes whatever is there when it is read.
  static constexpr std::uint64_t toTheEnd = std::numeric_limits<std::uint64_t>::max();

  std::size_t file = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = toTheEnd;
};

/// The blocks of one task. All the tasks must be given the same files.
class Blocks {
 public:
  Blocks(std::span<const InputFile> files, std::size_t task, std::size_t tasks)
      : files_{files}, task_{task}, tasks_{tasks} {}

  std::optional<Block> next();
  /// The files that the blocks still to come are in.
  [[nodiscard]] std::vector<std::uint64_t> files() const;

 private:
  std::span<const InputFile> files_;
  std::size_t task_;
  std::size_t tasks_;
  std::size_t dealt_ = 0;
  Block coming_;
};

}  // namespace osprey::detail
