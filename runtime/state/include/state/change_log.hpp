// The changes to one operator's keyed state in one task, as a list of sorted runs. A checkpoint
// refers to that list, so it writes only what has changed since the one before.
#pragma once

#include <future>
#include <set>

#include "state/run_folder.hpp"
#include "state/sorted_runs.hpp"

namespace osprey::detail {

/// Rows collect in a buffer. One other thread sorts and writes a full buffer, and a second merges
/// runs. Only one thread may call it. Its calls throw `Error` if a file cannot be written.
class ChangeLog {
 public:
  struct Limits {
    std::size_t bufferBytes = 16U << 20U;
    /// A state up to this size needs no file, and is kept in the checkpoint itself.
    std::size_t inlineBytes = 256U << 10U;
  };

  /// The runs at one moment, which may not all be written yet.
  struct Snapshot {
    /// Waits until the runs are written and synced. Any thread may call it, once.
    std::function<std::vector<SortedRun>()> await;
    /// Whether `await` returns at once.
    bool isReady = true;
  };

  /// With no folder, all runs stay in memory.
  ChangeLog(std::shared_ptr<RunFolder> folder, Limits limits);
  ChangeLog(const ChangeLog&) = delete;
  ChangeLog& operator=(const ChangeLog&) = delete;
  /// Removes the files that are in no snapshot.
  ~ChangeLog();

  /// Continues from the runs of a snapshot. Returns false, and does nothing, if they are elsewhere
  /// than in its folder.
  bool continueFrom(const std::vector<SortedRun>& runs);
  /// Forgets all rows.
  void restart();

  /// Adds a row, or with an empty value erases one. `replaced` is what this call returned for the
  /// previous row with that id, or 0. Returns the row's size, or 0 if it erases.
  std::uint32_t put(const StateRow& row, std::uint32_t replaced = 0);
  /// Counts a row of the runs that it continues from as live. Returns what `put` would.
  std::uint32_t countLive(const StateRow& row, std::uint32_t replaced = 0);
  /// What `put` returns for the row.
  static std::uint32_t sizeOfRow(const StateRow& row);

  /// The size of the rows that have not been replaced or erased.
  [[nodiscard]] std::uint64_t liveBytes() const { return liveBytes_; }
  [[nodiscard]] bool isSmall() const { return liveBytes_ <= limits_.inlineBytes; }
  /// Whether the runs would have to be compacted if this many more bytes replaced live rows.
  [[nodiscard]] bool wouldCompactAfter(std::uint64_t bytes) const;
  /// Says what is wrong if a file has been lost or damaged. The log must then be restarted.
  [[nodiscard]] std::optional<std::string> findDamage();

  /// The files of the result are never removed by the log. That is left to whoever stores it.
  [[nodiscard]] Snapshot snapshot();

 private:
  struct Compaction {
    std::size_t first;
    std::size_t count;
    std::string path;
    std::future<SortedRun> result;
  };

  void flush();
  void finishWrite();
  void compactIfNeeded();
  void startCompaction(std::size_t first, std::size_t count);
  void finishCompaction();
  void removeIfUnpublished(const std::string& path);
  std::string newPath();

  std::shared_ptr<RunFolder> folder_;
  Limits limits_;
  std::uint64_t liveBytes_ = 0;
  RowBuffer buffer_;
  std::vector<SortedRun> runs_;  // oldest first
  /// The files that it has created, and that are in no snapshot yet.
  std::set<std::string> unpublished_;
  std::optional<std::string> damage_;

  std::shared_future<SortedRun> writing_;  // the run that follows `runs_`
  std::string writingPath_;
  std::uint64_t writingBytes_ = 0;
  std::atomic<bool> cancelsCompaction_ = false;
  std::optional<Compaction> compaction_;
};

}  // namespace osprey::detail
