#include "files/file_set.hpp"

#include "files/blocks.hpp"

namespace osprey::detail {
namespace {

/// Each file is a split.
class BlockReading final : public Reading {
 public:
  BlockReading(FileSet& files, const TaskContext& task, Positions& positions)
      : files_{&files},
        blocks_{files.files(), task.index(), task.parallelism()},
        positions_{&positions} {}

  Poll next(Intake& intake) override {
    if (!std::exchange(started_, true)) intake.openSplits(blocks_.files());
    if (!withinBlock_ && !enterBlock(intake)) return Poll::Done;
    const Poll answer = reader_->next(&intake);
    (*positions_)[file_].position = reader_->position();
    withinBlock_ = answer != Poll::Done;
    return withinBlock_ ? answer : Poll::More;
  }

  [[nodiscard]] int waitOn() const override { return reader_ ? reader_->descriptor() : -1; }

 private:
  bool enterBlock(Intake& intake) {
    const std::optional<Block> block = blocks_.next();
    if (!block) return false;
    if (!reader_ || file_ != block->file) {
      if (reader_) intake.endSplit(file_);
      file_ = block->file;
      const InputFile& file = files_->files()[file_];
      reader_ = std::make_unique<FileReader>(file.path, files_->decoding());
      SplitPosition& saved = (*positions_)[file_];
      saved.path = file.path;
      if (file.regular) reader_->goTo(saved.position);
      intake.enterSplit(file_);
    }
    reader_->goTo(files_->startOf(file_, block->begin), block->end);
    return true;
  }

  FileSet* files_;
  Blocks blocks_;
  Positions* positions_;
  std::unique_ptr<FileReader> reader_;
  std::size_t file_ = 0;
  bool started_ = false;
  bool withinBlock_ = false;
};

}  // namespace

FileSet::FileSet(const Decoding& decoding) : decoding_{&decoding} {
  for (const std::string& path : decoding.options.paths) {
    const std::vector<InputFile> found = filesAt(path);
    if (found.empty()) refuseToRead(path, whyNoFiles(path));
    files_.insert(files_.end(), found.begin(), found.end());
  }
  for (InputFile& file : files_) {
    if (isCompressed(file.path) || decoding.options.encoding) file.size = 0;
  }
  indexes_ = std::vector<Index>(files_.size());
}

Position FileSet::startOf(std::size_t file, std::uint64_t offset) {
  Index& index = indexes_[file];
  const std::scoped_lock lock{index.mutex};
  while (index.starts.size() <= offset / Block::bytes) {
    if (!index.scout) index.scout = std::make_unique<FileReader>(files_[file].path, *decoding_);
    index.starts.push_back(index.scout->skipTo(index.starts.size() * Block::bytes));
    if (index.starts.size() * Block::bytes >= files_[file].size) index.scout.reset();
  }
  return index.starts[offset / Block::bytes];
}

std::unique_ptr<Reading> readBlocks(FileSet& files, const TaskContext& task, Positions& positions) {
  return std::make_unique<BlockReading>(files, task, positions);
}

}  // namespace osprey::detail
