#include "state/sorted_runs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <osprey/detail/core/key_group.hpp>

namespace osprey::detail {
namespace {

/// A block has rows of one key group, and ends with the row that brings it to this size.
constexpr std::size_t blockBytes = 64U << 10U;

struct BlockHeader {
  std::uint64_t size;
  std::uint64_t checksum;
};

std::uint64_t checksumOf(std::string_view rows, std::size_t group) {
  return hashBytes(rows) + group;
}

/// Reads a run one key group after another. It opens the file for each block, so that any number of
/// runs can be merged.
class RunReader {
 public:
  explicit RunReader(const SortedRun& run) : run_{&run}, offset_{run.offset}, end_{offset_} {}

  /// Call it for each key group in order, once the group before has been read to its end.
  void enter(std::size_t group) {
    group_ = group;
    if (group - run_->firstGroup < run_->groupBytes.size())
      end_ += run_->groupBytes[group - run_->firstGroup];
  }

  /// Returns false at the end of the group.
  bool nextBlock() {
    if (offset_ == end_) return false;
    Descriptor file;
    if (!run_->path.empty()) file = openFile();
    BlockHeader header{};
    read(file, {reinterpret_cast<char*>(&header), sizeof header});
    if (header.size > end_ - offset_) throwDamage("its checksum is wrong");
    block_.resize(header.size);
    read(file, block_);
    if (checksumOf(block_, group_) != header.checksum) throwDamage("its checksum is wrong");
    rows_ = Reader{block_};
    return true;
  }

  /// Moves on to the next row. Returns false at the end of the group.
  bool nextRow() {
    if (rows_.remaining() == 0 && !nextBlock()) return false;
    row_ = readRow(rows_, group_);
    return true;
  }

  [[nodiscard]] const StateRow& row() const { return row_; }

 private:
  [[nodiscard]] Descriptor openFile() const {
    Descriptor file{open(run_->path.c_str(), O_RDONLY | O_CLOEXEC)};
    if (!file && errno == ENOENT)
      throw DamagedCheckpoint{fmt::format("'{}' is missing", run_->path)};
    if (!file) throwUnreadable();
    return file;
  }

  void read(const Descriptor& file, std::span<char> into) {
    while (!into.empty()) {
      const ssize_t count =
          file ? pread(file.get(), into.data(), into.size(), static_cast<off_t>(offset_))
               : static_cast<ssize_t>(run_->bytes.copy(into.data(), into.size(), offset_));
      if (count < 0) throwUnreadable();
      if (count == 0) throwDamage("it ends too early");
      into = into.subspan(count);
      offset_ += count;
    }
  }

  [[noreturn]] void throwDamage(std::string_view how) const {
    throw DamagedCheckpoint{fmt::format("'{}' is damaged: {}", run_->path, how)};
  }

  [[noreturn]] void throwUnreadable() const {
    throw Error{fmt::format("cannot read '{}': {}", run_->path, lastError().message())};
  }

  const SortedRun* run_;
  std::uint64_t offset_;
  std::uint64_t end_;  // of the current group
  std::size_t group_ = 0;
  std::string block_;
  Reader rows_{{}};
  StateRow row_;
};

}  // namespace

SortedRun writeRun(const RowSource& rows, const std::function<void(std::string_view)>& write) {
  SortedRun run;
  std::string blocks;  // small blocks are written together
  std::string block;
  std::size_t group = 0;
  const auto endBlock = [&] {
    if (block.empty()) return;
    if (run.groupBytes.empty()) run.firstGroup = group;
    run.groupBytes.resize(group - run.firstGroup + 1);
    run.groupBytes.back() += sizeof(BlockHeader) + block.size();
    const BlockHeader header{block.size(), checksumOf(block, group)};
    blocks.append(reinterpret_cast<const char*>(&header), sizeof header) += block;
    block.clear();
    if (blocks.size() < blockBytes) return;
    write(blocks);
    blocks.clear();
  };
  rows([&](const StateRow& row) {
    if (row.group != group || block.size() >= blockBytes) endBlock();
    group = row.group;
    appendRow(block, row);
  });
  endBlock();
  write(blocks);
  return run;
}

SortedRun writeRunToFile(const RowSource& rows, const std::string& path, Disk& disk) {
  const Descriptor file{open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (!file) checkWrite(path, lastError());
  SortedRun run = writeRun(
      rows, [&](std::string_view bytes) { checkWrite(path, disk.write(file.get(), bytes)); });
  run.path = path;
  return run;
}

SortedRun writeRunToMemory(const RowSource& rows) {
  std::string all;
  SortedRun run = writeRun(rows, [&](std::string_view bytes) { all += bytes; });
  run.bytes = std::move(all);
  return run;
}

void mergeRuns(std::span<const SortedRun> runs, const VisitRow& visit, ErasedRows erased) {
  std::vector<RunReader> readers(runs.begin(), runs.end());
  // The top of the heap has the lowest id, and of equal ids that of the last run.
  const auto later = [](const RunReader* one, const RunReader* other) {
    const int order = one->row().id.compare(other->row().id);
    return order > 0 || (order == 0 && one < other);
  };
  std::vector<RunReader*> heap;
  std::string lastId;
  for (std::size_t group = 0; group < keyGroups; ++group) {
    for (RunReader& reader : readers) {
      reader.enter(group);
      if (reader.nextRow()) heap.push_back(&reader);
    }
    std::ranges::make_heap(heap, later);
    for (lastId.clear(); !heap.empty();) {
      std::ranges::pop_heap(heap, later);
      if (const StateRow& row = heap.back()->row(); row.id != lastId) {
        lastId = row.id;
        if (!row.value.empty() || erased == ErasedRows::Visit) visit(row);
      }
      heap.back()->nextRow() ? void(std::ranges::push_heap(heap, later)) : heap.pop_back();
    }
  }
}

void verifyRun(const SortedRun& run) {
  RunReader reader{run};
  for (std::size_t group = 0; group < keyGroups; ++group) {
    reader.enter(group);
    while (reader.nextBlock()) continue;
  }
}

std::uint64_t sizeOf(std::span<const SortedRun> runs) {
  std::uint64_t total = 0;
  for (const SortedRun& run : runs) total += run.size();
  return total;
}

}  // namespace osprey::detail
