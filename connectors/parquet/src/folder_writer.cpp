// At each checkpoint, a task writes one part for each partition that has had rows. What `prepare`
// returns is the folder and those parts, with a NUL after each.
#include <filesystem>
#include <osprey/detail/core/log.hpp>
#include <random>
#include <sstream>

#include "files/part_folder.hpp"
#include "parquet_output.hpp"
#include "row_maker.hpp"
#include "row_spool.hpp"
#include "writers.hpp"

namespace osprey::detail {
namespace {

class ParquetFolderWriter final : public SinkWriter {
 public:
  ParquetFolderWriter(const ParquetWriteOptions& options, const Schema& schema,
                      const TaskContext& task, SinkState& state)
      : options_{&options},
        task_{&task},
        state_{&state},
        maker_{options, schema},
        scratch_{
            fmt::format("{}/.writing-{}~{:08x}", state.path, task.index(), std::random_device{}())},
        spool_{scratch_, 0, diskOf(task)} {
    removeScratchFiles();  // the spool needs no name, and the parts use this one
    removeAbandonedParts(state, task);
    if (!state.columnTypes.empty()) maker_.restore(parseDataType(state.columnTypes));
  }

  void write(const void* record) override {
    constexpr std::size_t mostBuffered = 8U << 20U;
    std::string* rows = nullptr;
    maker_.add(record, [&](const std::string& folder) -> std::string& {
      rows = &partitionFor(folder).rows;
      buffered_ -= rows->size();
      return *rows;
    });
    buffered_ += rows->size();
    if (buffered_ < mostBuffered) return;
    for (auto& [folder, partition] : partitions_) {
      if (!partition.rows.empty()) partition.chunks.push_back(spool_.append(partition.rows));
      std::string{}.swap(partition.rows);
    }
    buffered_ = 0;
  }

  void flush() override {}
  void finish() override {}

  std::string prepare() override {
    std::string prepared;
    if (!partitions_.empty()) {
      noteTypes();
      prepared = state_->path + '\0';
    }
    for (const auto& [folder, partition] : partitions_)
      prepared += writePart(folder, partition) + '\0';
    partitions_.clear();
    buffered_ = 0;
    spool_.clear();
    ++state_->nextPart;
    return prepared;
  }

  void commit(const std::string& prepared) override {
    std::istringstream paths{prepared};
    std::string folder;
    std::getline(paths, folder, '\0');
    for (std::string part; std::getline(paths, part, '\0');)
      commitPart(folder, part, *state_, diskOf(*task_));
  }

 private:
  struct Partition {
    /// The offsets in the spool of the rows before those in memory.
    std::vector<std::uint64_t> chunks;
    std::string rows;
  };

  void removeScratchFiles() const {
    constexpr std::string_view start = ".writing-";
    for (const auto& entry : std::filesystem::directory_iterator{state_->path}) {
      const std::string name = entry.path().filename();
      if (!name.starts_with(start)) continue;
      const auto task =
          parseExactly<std::size_t>(name.substr(0, name.find('~')).substr(start.size()));
      if (task && task_->owns(*task)) std::filesystem::remove(entry.path());
    }
  }

  Partition& partitionFor(const std::string& folder) {
    constexpr std::size_t mostPartitions = 10'000;
    Partition& partition = partitions_[folder];
    if (partitions_.size() <= mostPartitions) return partition;
    throw Error{
        fmt::format("cannot write '{}': one checkpoint has more than {} partitions, such as '{}'",
                    options_->path, mostPartitions, folder)};
  }

  /// A resumed job may commit any hidden part that it finds, so a part gets its name when it is
  /// whole.
  std::string writePart(const std::string& folder, const Partition& partition) {
    Disk& disk = diskOf(*task_);
    ParquetOutput output{scratch_, options_->path, maker_.typeToWrite(),
                         codecNamed(options_->compression)};
    const auto add = [&output](const Datum& row) { output.add(row); };
    for (std::uint64_t offset : partition.chunks) forEachRow(spool_.read(offset), add);
    forEachRow(partition.rows, add);
    output.finish(disk);
    std::string relative = folder + hiddenPartName(*state_, *task_, "parquet");
    const std::filesystem::path hidden = std::filesystem::path{state_->path} / relative;
    checkWrite(hidden, disk.makeFolder(hidden.parent_path()));
    checkWrite(hidden, disk.rename(scratch_, hidden));
    checkWrite(hidden, disk.syncParentFolder(hidden));
    return relative;
  }

  /// Saves the types, and warns if a column's differs from that in the earlier parts.
  void noteTypes() {
    if (!state_->columnTypes.empty()) {
      const DataType earlier = parseDataType(state_->columnTypes);
      for (const DataType& now : maker_.type().children) {
        const auto was = std::ranges::find(earlier.children, now.name, &DataType::name);
        if (was != earlier.children.end() && toText(*was) == toText(now)) continue;
        logWarning(
            fmt::format("in '{}', the column {} is {} in the earlier parts, and {} from now on. "
                        "The option types keeps it the same",
                        options_->path, quoteForMessage(now.name),
                        was == earlier.children.end() ? "missing" : toText(*was), toText(now)));
      }
    }
    state_->columnTypes = toText(maker_.type());
  }

  const ParquetWriteOptions* options_;
  const TaskContext* task_;
  SinkState* state_;
  RowMaker maker_;
  std::string scratch_;
  RowSpool spool_;
  std::map<std::string, Partition> partitions_;
  std::size_t buffered_ = 0;
};

}  // namespace

std::unique_ptr<SinkWriter> openParquetFolder(const ParquetWriteOptions& options,
                                              const Schema& schema, const TaskContext& task,
                                              SinkState& state) {
  return std::make_unique<ParquetFolderWriter>(options, schema, task, state);
}

}  // namespace osprey::detail
