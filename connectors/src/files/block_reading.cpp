#include "files/block_reading.hpp"

namespace osprey::detail {
namespace {

/// Each file is a split.
class BlockReading final : public Reading {
 public:
  BlockReading(SharedFiles& shared, std::span<FileShare> files) : shared_{&shared} {
    for (FileShare& file : files | std::views::reverse) {
      if (!file.left.empty()) files_.push_back(&file);
    }
  }

  Poll next(Intake& intake) override {
    if (!reader_) {
      std::vector<std::uint64_t> splits;
      for (const FileShare* file : files_) splits.push_back(file->split);
      intake.openSplits(splits);
      if (files_.empty()) return Poll::Done;
      enterFile(intake);
    }
    FileShare& file = *files_.back();
    const std::uint64_t block = file.left.front();
    if (const Poll answer = reader_->next(&intake); answer != Poll::Done) {
      if (file.regular) file.begun[block] = reader_->position();
      return answer;
    }

    // It moves on at once, so that a checkpoint never has a split open with nothing left in it.
    file.begun.erase(block);
    file.left.pop();
    if (!file.left.empty()) {
      if (file.left.front() == block + 1) file.begun.try_emplace(block + 1, reader_->position());
      enterBlock(file);
      return Poll::More;
    }
    files_.pop_back();
    if (files_.empty()) return Poll::Done;
    intake.endSplit(file.split);
    enterFile(intake);
    return Poll::More;
  }

  [[nodiscard]] int waitOn() const override { return reader_ ? reader_->descriptor() : -1; }

 private:
  void enterFile(Intake& intake) {
    FileShare& file = *files_.back();
    reader_ = shared_->open(file);
    intake.enterSplit(file.split);
    if (file.regular) enterBlock(file);
  }

  void enterBlock(FileShare& file) {
    const std::uint64_t block = file.left.front();
    if (!file.begun.contains(block)) file.begun[block] = shared_->startOf(file, block);
    reader_->goTo(file.begun[block],
                  block + 1 == file.blocks ? Cutter::noLimit : (block + 1) * FileShare::blockBytes);
  }

  SharedFiles* shared_;
  std::vector<FileShare*> files_;  // those with something left, the next one last
  std::shared_ptr<FileReader> reader_;
};

}  // namespace

std::shared_ptr<FileReader> SharedFiles::open(const FileShare& file) {
  if (file.regular) return std::make_shared<FileReader>(file.path, *decoding_);
  const std::scoped_lock lock{mutex_};
  std::shared_ptr<FileReader>& pipe = pipes_[file.split];
  if (!pipe) pipe = std::make_shared<FileReader>(file.path, *decoding_);
  return pipe;
}

Position SharedFiles::startOf(const FileShare& file, std::uint64_t block) {
  if (block * FileShare::blockBytes <= file.passed.offset) return file.passed;
  Index& index = [&]() -> Index& {
    const std::scoped_lock lock{mutex_};
    return indexes_[file.split];
  }();
  const std::scoped_lock lock{index.mutex};
  if (index.starts.empty()) {
    index.first = (file.passed.offset / FileShare::blockBytes) + 1;
    index.scout = std::make_unique<FileReader>(file.path, *decoding_);
    index.scout->goTo(file.passed);
  }
  for (std::uint64_t next = index.first + index.starts.size(); next <= block; ++next) {
    index.starts.push_back(index.scout->skipTo(next * FileShare::blockBytes));
    if (next + 1 == file.blocks) index.scout.reset();
  }
  return index.starts.at(block - index.first);
}

std::unique_ptr<Reading> readBlocks(SharedFiles& shared, std::span<FileShare> files) {
  return std::make_unique<BlockReading>(shared, files);
}

}  // namespace osprey::detail
