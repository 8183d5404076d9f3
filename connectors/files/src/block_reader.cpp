#include "block_reader.hpp"

#include <unistd.h>

#include <osprey/detail/core/kept_connections.hpp>

namespace osprey::detail {
namespace {

/// Each file is a split.
class BlockReader final : public SourceReader {
 public:
  BlockReader(SharedFiles& shared, std::span<FileShare> files, const TaskContext& task)
      : shared_{&shared}, kept_{&keptConnectionsOf(task)} {
    for (FileShare& file : files | std::views::reverse) {
      if (file.left.empty()) continue;
      files_.push_back(&file);
      if (!file.regular) shared.takePipe(file, *kept_);
    }
    if (dataflowOf(task).readsSplitStartsFirst && !files_.empty())
      startsLeft_.assign(files_.begin(), files_.end() - 1);
  }
  BlockReader(const BlockReader&) = delete;
  BlockReader& operator=(const BlockReader&) = delete;

  ~BlockReader() override {
    for (const FileShare* file : files_) {
      if (!file->regular) shared_->leavePipe(*file, *kept_);
    }
  }

  Poll next(RecordOutput& output) override {
    if (!std::exchange(announced_, true)) {
      std::vector<std::uint64_t> splits;
      for (const FileShare* file : files_) splits.push_back(file->split);
      output.openSplits(splits);
      for (const FileShare* file : files_) output.nameSplit(file->split, file->path);
    }
    if (files_.empty()) return Poll::Done;
    if (!startsLeft_.empty()) {
      readStart(*startsLeft_.back(), output);
      startsLeft_.pop_back();
      return Poll::More;
    }
    if (!reader_) enterFile(output);
    FileShare& file = *files_.back();
    const std::uint64_t block = file.left.front();
    if (const Poll answer = reader_->next(&output); answer != Poll::Done) {
      if (file.regular) file.begun[block] = reader_->position();
      return answer;
    }

    // The next block is entered at once, so that no checkpoint has an open split with nothing left
    // in it.
    if (file.regular && block + 1 == file.blocks) {
      file.end = reader_->position();
      file.sizeAtEnd = std::max<off_t>(lseek(reader_->descriptor(), 0, SEEK_CUR), 0);
    }
    file.begun.erase(block);
    file.left.pop();
    if (!file.left.empty()) {
      if (file.left.front() == block + 1) file.begun.try_emplace(block + 1, reader_->position());
      enterBlock(file);
      return Poll::More;
    }
    files_.pop_back();
    if (files_.empty()) return Poll::Done;
    output.endSplit(file.split);
    enterFile(output);
    return Poll::More;
  }

  /// Lines that are held leave after a silence, which a descriptor cannot signal.
  [[nodiscard]] int waitOn() const override {
    return reader_ && !reader_->holdsLines() ? reader_->descriptor() : -1;
  }

 private:
  void enterFile(RecordOutput& output) {
    FileShare& file = *files_.back();
    reader_ = shared_->open(file);
    output.enterSplit(file.split);
    if (file.regular) enterBlock(file);
  }

  void enterBlock(FileShare& file) { reader_->goTo(positionIn(file), limitIn(file)); }

  void readStart(FileShare& file, RecordOutput& output) {
    constexpr std::uint64_t startBytes = 1U << 14U;
    if (!file.regular) return;
    Position& position = positionIn(file);
    shared_->pause(file);
    const std::shared_ptr<FileReader> reader = shared_->open(file);
    output.enterSplit(file.split);
    reader->goTo(position, std::min(position.offset + startBytes, limitIn(file)));
    while (reader->next(&output) != Poll::Done) {
    }
    position = reader->position();
  }

  /// Returns the position to continue from in the file's next block.
  Position& positionIn(FileShare& file) {
    const std::uint64_t block = file.left.front();
    if (!file.begun.contains(block)) file.begun[block] = shared_->startOf(file, block);
    return file.begun[block];
  }

  static std::uint64_t limitIn(const FileShare& file) {
    const std::uint64_t next = file.left.front() + 1;
    return next == file.blocks ? RecordSplitter::noLimit : next * FileShare::blockBytes;
  }

  SharedFiles* shared_;
  KeptConnections* kept_;
  // The files with blocks left, and those whose start has still to be read. The next file is at the
  // back.
  std::vector<FileShare*> files_;
  std::vector<FileShare*> startsLeft_;
  std::shared_ptr<FileReader> reader_;
  bool announced_ = false;
};

}  // namespace

std::shared_ptr<FileReader> SharedFiles::open(const FileShare& file) {
  if (file.regular) return std::make_shared<FileReader>(file.path, *decoding_);
  const std::scoped_lock lock{mutex_};
  std::shared_ptr<FileReader>& pipe = pipes_[file.split];
  if (!pipe) (pipe = std::make_shared<FileReader>(file.path, *decoding_))->keepHead();
  return pipe;
}

void SharedFiles::takePipe(const FileShare& file, KeptConnections& kept) {
  const std::scoped_lock lock{mutex_};
  std::shared_ptr<FileReader>& pipe = pipes_[file.split];
  if (auto left = kept.take<FileReader>("pipe " + file.path)) pipe = std::move(left);
  if (pipe) pipe->readAs(*decoding_);
}

void SharedFiles::leavePipe(const FileShare& file, KeptConnections& kept) {
  const std::scoped_lock lock{mutex_};
  if (const std::shared_ptr<FileReader>& pipe = pipes_[file.split])
    kept.leave("pipe " + file.path, pipe);
}

SharedFiles::Index& SharedFiles::indexOf(const FileShare& file) {
  const std::scoped_lock lock{mutex_};
  return indexes_[file.split];
}

Position SharedFiles::startOf(const FileShare& file, std::uint64_t block) {
  if (block * FileShare::blockBytes <= file.passed.offset) return file.passed;
  Index& index = indexOf(file);
  const std::scoped_lock lock{index.mutex};
  if (index.starts.empty()) index.first = (file.passed.offset / FileShare::blockBytes) + 1;
  for (std::uint64_t next = index.first + index.starts.size(); next <= block; ++next) {
    if (!index.scanner) {
      index.scanner = std::make_unique<FileReader>(file.path, *decoding_);
      index.scanner->goTo(index.starts.empty() ? file.passed : index.starts.back());
    }
    index.starts.push_back(index.scanner->skipTo(next * FileShare::blockBytes));
    if (next + 1 == file.blocks) index.scanner.reset();
  }
  return index.starts.at(block - index.first);
}

void SharedFiles::pause(const FileShare& file) {
  Index& index = indexOf(file);
  const std::scoped_lock lock{index.mutex};
  index.scanner.reset();
}

std::unique_ptr<SourceReader> readBlocks(SharedFiles& shared, std::span<FileShare> files,
                                         const TaskContext& task) {
  return std::make_unique<BlockReader>(shared, files, task);
}

}  // namespace osprey::detail
