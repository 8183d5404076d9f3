// Each file is a split, and its row groups are the blocks that tasks share. A position's offset is
// the number of a row in its file.
#include <filesystem>
#include <osprey/detail/kit/read_options.hpp>

#include "factories.hpp"
#include "files/file_shares.hpp"
#include "row_decoder.hpp"

namespace osprey::detail {
namespace {

/// Spark keeps `_SUCCESS` beside its parts, and what it has not committed under `_temporary`.
bool isBookkeeping(const std::vector<std::string>& paths, const std::string& file) {
  std::size_t given = 0;
  for (const std::string& path : paths) {
    if (const std::string folder = folderOf(path); file.starts_with(folder))
      given = std::max(given, folder.size());
  }
  const std::filesystem::path below{file.substr(given)};
  return std::ranges::any_of(below, [](const std::filesystem::path& part) {
    return part.native().starts_with('_') && part.extension() != ".parquet" &&
           part.native().find('=') == std::string::npos;
  });
}

std::uint64_t countRowGroups(const std::vector<std::string>& paths, const InputFile& file) {
  if (isBookkeeping(paths, file.path)) return 0;
  if (!file.regular) refuseToRead(file.path, "Parquet is read from its end, so it must be a file");
  return ParquetFile{file.path, {}, [](std::string_view /*name*/) { return false; }}.rowGroups();
}

class RowGroupReader final : public SourceReader {
 public:
  RowGroupReader(ReadOptions options, const Schema& schema, SourceState& state,
                 const TaskContext& task)
      : options_{std::move(options)}, schema_{&schema} {
    options_.usedFields = dataflowOf(task).usedFields;
    for (FileShare& file : state.files | std::views::reverse) {
      if (!file.left.empty()) files_.push_back(&file);
    }
    if (dataflowOf(task).readsSplitStartsFirst && !files_.empty())
      startsLeft_.assign(files_.begin(), files_.end() - 1);
  }

  Poll next(RecordOutput& output) override {
    constexpr std::int64_t rowsInCall = 2048;
    constexpr std::int64_t rowsOfStart = 16;
    if (!std::exchange(announced_, true)) announce(output);
    if (files_.empty()) return Poll::Done;
    if (!startsLeft_.empty()) {
      FileShare& file = *startsLeft_.back();
      startsLeft_.pop_back();
      enterBlock(file, output).emit(output, file.begun[file.left.front()], rowsOfStart);
      decoder_.reset();
      return Poll::More;
    }
    FileShare& file = *files_.back();
    if (!decoder_) enterBlock(file, output);
    if (decoder_->emit(output, file.begun[file.left.front()], rowsInCall)) return Poll::More;

    file.begun.erase(file.left.front());
    file.left.pop();
    if (!file.left.empty()) {
      enterBlock(file, output);
      return Poll::More;
    }
    decoder_.reset();
    files_.pop_back();
    if (files_.empty()) return Poll::Done;
    output.endSplit(file.split);
    return Poll::More;
  }

  [[nodiscard]] int waitOn() const override { return -1; }

 private:
  void announce(RecordOutput& output) {
    std::vector<std::uint64_t> splits;
    splits.reserve(files_.size());
    for (const FileShare* file : files_) splits.push_back(file->split);
    output.openSplits(splits);
    for (const FileShare* file : files_) output.nameSplit(file->split, file->path);
  }

  /// The last block has all the remaining row groups, so one block can stand for a whole file.
  RowDecoder& enterBlock(FileShare& share, RecordOutput& output) {
    if (!decoder_) decoder_ = std::make_unique<RowDecoder>(share.path, options_, *schema_);
    ParquetFile& file = decoder_->file();
    if (file.rowGroups() < share.blocks)
      refuseToRead(share.path, "it has changed while it was read");
    const std::uint64_t block = share.left.front();
    const Position& position =
        share.begun.try_emplace(block, Position{file.startOf(block)}).first->second;
    file.seek(position.offset, block + 1 == share.blocks ? file.rowGroups() : block + 1);
    output.enterSplit(share.split);
    return *decoder_;
  }

  ReadOptions options_;
  const Schema* schema_;
  // The files with blocks left, and those whose start has still to be read. The next is at the
  // back.
  std::vector<FileShare*> files_;
  std::vector<FileShare*> startsLeft_;
  std::unique_ptr<RowDecoder> decoder_;
  bool announced_ = false;
};

class ParquetSourceFactory final : public SourceFactory {
 public:
  ParquetSourceFactory(ReadOptions options, const Schema& schema)
      : options_{std::move(options)}, schema_{&schema} {}

  void configure(Configurer& configurer) override {
    configureDecoding(options_, configurer);
    configurer.kind("ReadParquetProducer").splittable().bounded().canSkipToPresent(false);
    configurer.detectsChanges(std::bind_front(changeSince, options_.paths));
    for (const std::string& path : options_.paths) configurer.reads(path);
  }

  std::vector<SourceState> shareOut(std::vector<SourceState> saved,
                                    const TaskContext& job) override {
    return shareFiles(options_, std::move(saved), job,
                      std::bind_front(countRowGroups, options_.paths));
  }

  std::unique_ptr<SourceReader> open(const TaskContext& task, SourceState& state) override {
    return std::make_unique<RowGroupReader>(options_, *schema_, state, task);
  }

 private:
  ReadOptions options_;
  const Schema* schema_;
};

}  // namespace

std::shared_ptr<SourceFactory> parquetSourceFactory(const ReadOptions& options,
                                                    const Schema& schema) {
  const auto isUnusable = [](const std::string& path) {
    return path.empty() || path == standardStream;
  };
  if (options.paths.empty() || std::ranges::any_of(options.paths, isUnusable))
    throw UsageError{"readParquet needs a file, a glob or a folder"};
  return std::make_shared<ParquetSourceFactory>(options, schema);
}

}  // namespace osprey::detail
