// All the keyed state of one operator in one task. The store keeps its tables within the memory
// budget, saves their changes at a barrier, and restores them.
#pragma once

#include <memory>
#include <optional>
#include <osprey/detail/core/state.hpp>
#include <osprey/detail/state/row.hpp>

namespace osprey::detail {

class ChangeLog;
class SpillSpace;
class StateBackend;
class StateStore;

enum class TimeDomain : std::uint8_t { Event, Processing };

/// The time of a key's first timer in each `TimeDomain`.
using DueTimes = std::array<std::optional<Timestamp>, 2>;

struct StateUsage {
  std::size_t keys = 0;
  /// An estimate, in bytes.
  std::size_t memory = 0;
  /// The size of the rows that are on disk and not in memory.
  std::size_t disk = 0;
};

/// Something that holds keyed state. It belongs to its store for as long as it lives.
class StateTable {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  explicit StateTable(StateStore& store);
  StateTable(const StateTable&) = delete;
  StateTable& operator=(const StateTable&) = delete;
  virtual ~StateTable();

  /// It must be fast, and may be called at any time.
  [[nodiscard]] virtual StateUsage usage() const = 0;
  /// Improves the estimate of its memory until the deadline. With `max()`, makes it current.
  virtual void measure(Deadline /*deadline*/) {}
  /// Frees the memory that erased keys and cancelled timers have left.
  virtual void freeUnused() {}
  /// Moves about this fraction of what it has in memory to disk.
  virtual void evict(double fraction) = 0;
  /// About how many bytes `save(false)` would write.
  [[nodiscard]] virtual std::size_t changedBytes() const { return 0; }
  /// Puts the rows that have changed, or all that are in memory, in the store's change log.
  virtual void save(bool /*all*/) {}
  /// Frees what it still holds when its operator has finished.
  virtual void discard() {}

 protected:
  [[nodiscard]] StateStore& store() const { return *store_; }

 private:
  friend StateStore;

  StateStore* store_;
  std::size_t position_;  // in the store's list
};

/// Takes the rows of one table from a checkpoint.
class RowLoader {
 public:
  virtual void restore(const StateRow& row) = 0;

 protected:
  ~RowLoader() = default;
};

/// An operator's keyed state at a barrier.
struct StateSnapshot {
  /// Waits until the runs are written and synced. Any thread may call it, once. It may be empty.
  std::function<std::vector<SortedRun>()> awaitRuns{};
  /// Whether `awaitRuns` returns at once.
  bool isReady = true;
  /// The size of the current rows.
  std::size_t liveBytes = 0;
};

/// Only the task's thread may call it. Its calls throw `Error` if the disk fails.
class StateStore {
 public:
  /// `backend` must outlive it.
  explicit StateStore(StateBackend& backend);
  StateStore(const StateStore&) = delete;
  StateStore& operator=(const StateStore&) = delete;
  ~StateStore();

  /// Moves cold state to disk if the process is over its budget. So the caller must hold no
  /// reference to an entry. It mostly returns at once.
  void trim() {
    if (!tables_.empty() && std::chrono::steady_clock::now() >= nextTrim_) trimNow();
  }
  /// How many keys may be added or loaded between two calls to `trim`.
  [[nodiscard]] std::size_t keysPerStep() const { return keysPerStep_; }
  /// With very many tables, it is as of the last `trim`.
  [[nodiscard]] StateUsage usage() const;

  /// Gives each row to the loader of its table.
  void restore(const std::vector<SortedRun>& runs);
  /// Hands the changes since the last snapshot to another thread.
  [[nodiscard]] StateSnapshot snapshot();
  /// The operator is about to emit all its state, so there is no need to record what it erases.
  void stopLogging();
  /// The operator has finished, and what it still holds is of no use.
  void discard();
  /// Changes whenever tables have been asked to evict.
  [[nodiscard]] std::uint64_t evictions() const { return evictions_; }

  // These are for the tables.
  void setLoader(TableId table, RowLoader& loader) { loaders_.at(table) = &loader; }
  /// Null if the job takes no checkpoints.
  [[nodiscard]] ChangeLog* log() const { return log_.get(); }
  [[nodiscard]] SpillSpace& disk() const { return *disk_; }
  [[nodiscard]] RowWriter& rowWriter() { return rowWriter_; }
  /// What is on disk of the tables that have been closed, until they are opened again.
  [[nodiscard]] StateUsage& closedTables() { return closedTables_; }
  /// Warns, once, that the budget is exceeded by state that cannot be written to disk.
  void warnOfUnencodableState();

 private:
  friend StateTable;

  static constexpr std::size_t leastKeysPerStep = 16;

  void trimNow();
  void measure(StateTable::Deadline deadline);
  [[nodiscard]] StateUsage sumUsage() const;
  void report(StateUsage usage);
  void evict(double fraction);
  void warnOnce(std::string_view cause);

  StateBackend* backend_;
  std::unique_ptr<ChangeLog> log_;
  std::unique_ptr<SpillSpace> disk_;
  std::vector<StateTable*> tables_;
  std::array<RowLoader*, rowTables.size()> loaders_{};
  RowWriter rowWriter_;
  StateUsage closedTables_;
  StateUsage reported_;
  std::uint64_t evictions_ = 0;
  StateTable::Deadline nextTrim_{};
  std::size_t nextToMeasure_ = 0;
  std::size_t keysPerStep_ = leastKeysPerStep;
  bool hasWarned_ = false;
};

}  // namespace osprey::detail
