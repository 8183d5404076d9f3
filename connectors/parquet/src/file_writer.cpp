// The rows wait in a hidden spool beside the output. A checkpoint has the length of the spool.
#include <fcntl.h>

#include <filesystem>
#include <random>

#include "files/fingerprint.hpp"
#include "files/outputs.hpp"
#include "parquet_file.hpp"
#include "parquet_output.hpp"
#include "row_maker.hpp"
#include "row_spool.hpp"
#include "writers.hpp"

namespace osprey::detail {
namespace {

class ParquetFileWriter final : public SinkWriter {
 public:
  ParquetFileWriter(const ParquetWriteOptions& options, const Schema& schema,
                    const TaskContext& task, SinkState& state)
      : options_{&options},
        task_{&task},
        state_{&state},
        maker_{options, schema},
        spool_{openSpool()} {
    const bool isFirstRun = std::exchange(state.path, absoluteOutputPath(options.path)).empty();
    if (isFirstRun) state.runId = fmt::format("{:08x}", std::random_device{}());
    if (spool_.length() > 0) {
      rows_ = state.rows;
      forEachSpooled([this](const Datum& row) { maker_.note(row); });
    } else if (state.rows > 0) {
      copyOutput(state.rows);
    } else if (isFirstRun && options.appends && std::filesystem::exists(options.path)) {
      copyOutput(std::nullopt);
    }
  }
  ParquetFileWriter(const ParquetFileWriter&) = delete;
  ParquetFileWriter& operator=(const ParquetFileWriter&) = delete;
  ~ParquetFileWriter() override {
    std::error_code ignored;
    if (!task_->checkpointed()) std::filesystem::remove(hiddenPath("spool"), ignored);
    std::filesystem::remove(hiddenPath("new"), ignored);
  }

  void write(const void* record) override {
    maker_.add(record, [this](const std::string& /*folder*/) -> std::string& { return chunk_; });
    endRow();
  }

  void flush() override {}

  void finish() override {
    spoolChunk();
    Disk& disk = diskOf(*task_);
    ParquetOutput output{hiddenPath("new"), options_->path, maker_.typeToWrite(),
                         codecNamed(options_->compression)};
    forEachSpooled([&](const Datum& row) { output.add(row); });
    output.finish(disk, state_->runId);
    const std::string target = std::filesystem::weakly_canonical(options_->path);
    std::error_code missing;
    if (const auto old = std::filesystem::status(target, missing); !missing)
      std::filesystem::permissions(hiddenPath("new"), old.permissions());
    checkWrite(target, disk.rename(hiddenPath("new"), target));
    checkWrite(target, disk.syncParentFolder(target));
    std::filesystem::remove(hiddenPath("spool"));
    hasFinished_ = true;
  }

  std::string prepare() override {
    state_->rows = rows_;
    if (hasFinished_ || !task_->checkpointed()) return {};
    spoolChunk();
    spool_.sync();
    state_->length = spool_.length();
    state_->fingerprint = fingerprintOfSpool().value_or(0);
    return {};
  }

 private:
  [[nodiscard]] std::string hiddenPath(std::string_view suffix) const {
    const std::filesystem::path output =
        std::filesystem::weakly_canonical(std::filesystem::absolute(options_->path));
    return output.parent_path() / fmt::format(".{}.{}", output.filename().native(), suffix);
  }

  [[nodiscard]] std::optional<std::uint64_t> fingerprintOfSpool() const {
    return fingerprintOf(hiddenPath("spool"), state_->length, 2);
  }

  /// The spool starts empty unless it is the checkpoint's.
  RowSpool openSpool() {
    if (state_->rows > 0 && state_->path != absoluteOutputPath(options_->path) &&
        fingerprintOfSpool() != state_->fingerprint && !std::filesystem::exists(options_->path)) {
      throw Error{
          fmt::format("it has rows for '{}', and now writes '{}'", state_->path, options_->path)};
    }
    lockOutput(hiddenPath("spool"), *task_, O_WRONLY | O_CREAT);
    const bool isKept = fingerprintOfSpool() == state_->fingerprint;
    return {hiddenPath("spool"), isKept ? state_->length : 0, diskOf(*task_)};
  }

  /// Takes the output's rows back into the spool. A job that has ended has removed its spool, and
  /// the rows of an earlier checkpoint are then the first of its output.
  void copyOutput(std::optional<std::uint64_t> count) {
    ParquetFile file{options_->path, {}, [](std::string_view /*name*/) { return true; }};
    const std::uint64_t all = file.startOf(file.rowGroups());
    if (count && (count > all || file.run() != state_->runId)) {
      throw Error{fmt::format("its output '{}' no longer has the {} rows that it had written",
                              options_->path, count.value_or(0))};
    }
    file.seek(0, file.rowGroups());
    for (DatumTree tree; rows_ < count.value_or(all) && file.load() > 0; file.advance()) {
      tree.clear();
      tree.addParent({DataKind::Struct}, [&] { file.addFields(tree); });
      maker_.note(tree.root());
      appendRow(chunk_, tree.root());
      endRow();
    }
  }

  void endRow() {
    constexpr std::size_t chunkBytes = 1U << 20U;
    ++rows_;
    if (chunk_.size() >= chunkBytes) spoolChunk();
  }

  void spoolChunk() {
    if (!chunk_.empty()) spool_.append(chunk_);
    chunk_.clear();
  }

  void forEachSpooled(const std::function<void(const Datum&)>& visit) const {
    for (std::uint64_t offset = 0; offset < spool_.length();)
      forEachRow(spool_.read(offset), visit);
  }

  const ParquetWriteOptions* options_;
  const TaskContext* task_;
  SinkState* state_;
  RowMaker maker_;
  RowSpool spool_;
  std::string chunk_;
  std::uint64_t rows_ = 0;
  bool hasFinished_ = false;
};

}  // namespace

std::unique_ptr<SinkWriter> openParquetFile(const ParquetWriteOptions& options,
                                            const Schema& schema, const TaskContext& task,
                                            SinkState& state) {
  return std::make_unique<ParquetFileWriter>(options, schema, task, state);
}

}  // namespace osprey::detail
