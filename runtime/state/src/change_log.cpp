#include "state/change_log.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

namespace osprey::detail {
namespace {

/// With more runs than this, the smallest neighbours are merged.
constexpr std::size_t maxRuns = 64;
constexpr std::size_t runsPerMerge = 8;

struct CompactionCancelled {};

template <class Future>
bool isDone(const Future& future) {
  return future.wait_for(Duration::zero()) == std::future_status::ready;
}

}  // namespace

ChangeLog::ChangeLog(std::shared_ptr<RunFolder> folder, Limits limits)
    : folder_{std::move(folder)}, limits_{limits} {}

ChangeLog::~ChangeLog() { restart(); }

bool ChangeLog::continueFrom(const std::vector<SortedRun>& runs) {
  std::size_t inlineBytes = 0;
  for (const SortedRun& run : runs) {
    if (!run.path.empty() && !folder_->has(run.path)) return false;
    inlineBytes += run.bytes.size();
  }
  if (inlineBytes > limits_.inlineBytes) return false;
  runs_ = runs;
  return true;
}

void ChangeLog::restart() {
  cancelsCompaction_ = true;
  compaction_.reset();  // waits for its thread
  if (writing_.valid()) std::exchange(writing_, {}).wait();
  writingBytes_ = 0;
  for (const std::string& path : std::exchange(unpublished_, {})) unlink(path.c_str());
  buffer_.clear();
  runs_.clear();
  damage_.reset();
}

std::uint32_t ChangeLog::sizeOfRow(const StateRow& row) {
  constexpr std::size_t largest = std::numeric_limits<std::uint32_t>::max();
  return row.value.empty() ? 0 : static_cast<std::uint32_t>(std::min(row.size(), largest));
}

std::uint32_t ChangeLog::countLive(const StateRow& row, std::uint32_t replaced) {
  const std::uint32_t size = sizeOfRow(row);
  liveBytes_ = liveBytes_ + size - replaced;
  return size;
}

std::uint32_t ChangeLog::put(const StateRow& row, std::uint32_t replaced) {
  const std::uint32_t size = countLive(row, replaced);
  buffer_.add(row);
  if (buffer_.bytes() >= limits_.bufferBytes) flush();
  return size;
}

bool ChangeLog::wouldCompactAfter(std::uint64_t bytes) const {
  // A key group has a header in each run, which no compaction can save.
  constexpr std::uint64_t headers = 4U << 10U;
  return sizeOf(runs_) + writingBytes_ + bytes > liveBytes_ + (liveBytes_ / 2) + headers;
}

std::optional<std::string> ChangeLog::findDamage() {
  if (compaction_ && isDone(compaction_->result)) finishCompaction();
  if (writing_.valid() && isDone(writing_)) finishWrite();
  for (const SortedRun& run : runs_) {
    if (run.path.empty()) continue;
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(run.path, error);
    if (error || size < run.offset + run.size())
      damage_ = fmt::format("'{}' is {}", run.path, error ? "missing" : "cut short");
  }
  return damage_;
}

ChangeLog::Snapshot ChangeLog::snapshot() {
  if (runs_.empty() && !writing_.valid() && !buffer_.empty() &&
      buffer_.bytes() <= limits_.inlineBytes) {
    runs_.push_back(writeRunToMemory([&](const VisitRow& visit) { buffer_.forEachSorted(visit); }));
    buffer_.clear();
  }
  flush();
  std::vector<std::string> fresh;
  for (const SortedRun& run : runs_) {
    if (unpublished_.erase(run.path) > 0) fresh.push_back(run.path);
  }
  if (writing_.valid() && unpublished_.erase(writingPath_) > 0) fresh.push_back(writingPath_);
  const bool isReady = fresh.empty();
  return {[runs = runs_, last = writing_, fresh = std::move(fresh), folder = folder_]() mutable {
            if (last.valid()) runs.push_back(last.get());
            if (folder) folder->sync(fresh);
            return std::move(runs);
          },
          isReady};
}

void ChangeLog::flush() {
  if (writing_.valid()) finishWrite();
  if (!buffer_.empty()) {
    writingBytes_ = buffer_.bytes();
    writingPath_ = folder_ ? newPath() : "";
    // The buffer is freed when the thread ends, and not only when the future is destroyed.
    const auto write = [folder = folder_, path = writingPath_](RowBuffer rows) {
      const RowSource sorted = [&](const VisitRow& visit) { rows.forEachSorted(visit); };
      return folder ? writeRunToFile(sorted, path, folder->disk()) : writeRunToMemory(sorted);
    };
    writing_ = std::async(std::launch::async, write, std::exchange(buffer_, {}));
  }
  if (folder_) compactIfNeeded();
}

void ChangeLog::finishWrite() {
  writingBytes_ = 0;
  runs_.push_back(std::exchange(writing_, {}).get());
}

void ChangeLog::compactIfNeeded() {
  // If changes come faster than they can be compacted, the task waits.
  const bool isFarBehind = runs_.size() > 4 * maxRuns;
  if (compaction_ && (isFarBehind || isDone(compaction_->result))) finishCompaction();
  if (compaction_ || damage_ || runs_.empty()) return;
  if (wouldCompactAfter(0) && sizeOf(runs_) > liveBytes_) return startCompaction(0, runs_.size());
  if (runs_.size() <= maxRuns) return;

  const std::size_t count = std::max(runsPerMerge, runs_.size() - maxRuns);
  const auto cost = [&](std::size_t first) {
    return sizeOf(std::span{runs_}.subspan(first, count));
  };
  std::size_t cheapest = 0;
  for (std::size_t first = 1; first + count <= runs_.size(); ++first) {
    if (cost(first) < cost(cheapest)) cheapest = first;
  }
  startCompaction(cheapest, count);
}

void ChangeLog::startCompaction(std::size_t first, std::size_t count) {
  const std::span<const SortedRun> chosen = std::span{runs_}.subspan(first, count);
  std::string path = newPath();
  cancelsCompaction_ = false;
  auto merge = [this, path, inputs = std::vector(chosen.begin(), chosen.end()), first] {
    const RowSource merged = [&](const VisitRow& visit) {
      const VisitRow unlessCancelled = [&](const StateRow& row) {
        if (cancelsCompaction_.load(std::memory_order_relaxed)) throw CompactionCancelled{};
        visit(row);
      };
      // An erased row must stay for as long as an earlier run may have its id.
      mergeRuns(inputs, unlessCancelled, first == 0 ? ErasedRows::Skip : ErasedRows::Visit);
    };
    return writeRunToFile(merged, path, folder_->disk());
  };
  compaction_ = {first, count, std::move(path), std::async(std::launch::async, std::move(merge))};
}

void ChangeLog::finishCompaction() {
  Compaction done = std::move(compaction_).value();  // NOLINT(bugprone-unchecked-optional-access)
  compaction_.reset();
  try {
    SortedRun merged = done.result.get();
    const auto first = runs_.begin() + static_cast<std::ptrdiff_t>(done.first);
    const auto last = first + static_cast<std::ptrdiff_t>(done.count);
    for (auto input = first; input != last; ++input) removeIfUnpublished(input->path);
    const auto gap = runs_.erase(first, last);
    merged.size() > 0 ? void(runs_.insert(gap, std::move(merged))) : removeIfUnpublished(done.path);
  } catch (const DamagedCheckpoint& damage) {
    damage_ = damage.what();
  }
}

void ChangeLog::removeIfUnpublished(const std::string& path) {
  if (unpublished_.erase(path) > 0) unlink(path.c_str());
}

std::string ChangeLog::newPath() { return *unpublished_.insert(folder_->newPath()).first; }

}  // namespace osprey::detail
