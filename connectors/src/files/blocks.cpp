#include "files/blocks.hpp"

namespace osprey::detail {

std::optional<Block> Blocks::next() {
  while (coming_.file < files_.size()) {
    Block block = coming_;
    if (tasks_ > 1 && block.begin + Block::bytes < files_[block.file].size) {
      block.end = coming_.begin += Block::bytes;
    } else {
      coming_ = {.file = block.file + 1};
    }
    if (dealt_++ % tasks_ == task_) return block;
  }
  return std::nullopt;
}

std::vector<std::uint64_t> Blocks::files() const {
  std::vector<std::uint64_t> files;
  Blocks rest = *this;
  while (const std::optional<Block> block = rest.next()) {
    if (files.empty() || files.back() != block->file) files.push_back(block->file);
  }
  return files;
}

}  // namespace osprey::detail
