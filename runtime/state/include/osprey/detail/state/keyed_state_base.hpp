// The part of a `KeyedState` that does not depend on its types: which entries have changed, and
// moving them to the change log, to disk and back.
#pragma once

#include <osprey/detail/state/key_index.hpp>
#include <osprey/detail/state/state_store.hpp>

namespace osprey::detail {

class TimerQueueBase;

[[noreturn]] void refuseEqualSavedKeys();

/// What a table's types allow.
struct RowFormat {
  TableId table = 0;
  bool isEncodable = false;
  /// A value may own memory that `heapBytesOf` cannot see, so its encoded size is used too.
  bool hidesHeap = false;
  /// False for a table whose keys are also in another.
  bool countsKeys = true;
};

/// An entry is identified by its position in the hash table, which is dense. Erasing one moves the
/// last entry into its place.
class KeyedStateBase : public StateTable, public RowLoader {
 public:
  using Id = KeyIndex::Id;

  /// Gives an empty table another namespace.
  void setNamespace(std::string_view nameSpace);
  /// For a table that has values which its rows cannot hold.
  void keepInMemory() { format_.isEncodable = false; }
  /// Whether large values keep changing, so that they are read or saved again and again, or cannot
  /// be evicted.
  [[nodiscard]] bool hasBusyLargeValues() const;

  /// If all its keys are on disk, hands them over to the store and returns their usage. The table
  /// may then be destroyed, and a new one with the same namespace can `reopen` them.
  [[nodiscard]] std::optional<StateUsage> close();
  void reopen(StateUsage closed);

  [[nodiscard]] StateUsage usage() const final;
  void restore(const StateRow& row) final;

 protected:
  /// While it lives, the store leaves the table's entries where they are.
  class [[nodiscard]] Pin {
   public:
    explicit Pin(KeyedStateBase& table) : table_{&table} { table.pinned_ = true; }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() { table_->pinned_ = false; }

   private:
    KeyedStateBase* table_;
  };

  // The flags of an entry.
  static constexpr std::uint8_t used = 1;       // since eviction last looked at it
  static constexpr std::uint8_t unsaved = 2;    // it differs from the change log
  static constexpr std::uint8_t unspilled = 4;  // it differs from the disk
  static constexpr std::uint8_t onDisk = 8;     // the disk has a row for its key
  static constexpr std::uint8_t changed = unsaved | unspilled;

  KeyedStateBase(StateStore& store, RowFormat format, bool ownsHeap);
  ~KeyedStateBase() override = default;

  /// Flags are kept only if the job takes checkpoints, or has run out of memory.
  [[nodiscard]] bool keepsFlags() const { return keepsFlags_; }
  void addFlags(Id id, std::uint8_t flags) { flags_[id] |= flags; }
  void appendFlags(std::uint8_t flags, std::uint32_t savedBytes = 0) {
    flags_.push_back(flags);
    savedBytes_.push_back(savedBytes);
  }
  /// Erases the entry from the change log and the disk too.
  void eraseEverywhere(Id id);
  void moveToDisk(Id id);

  [[nodiscard]] std::size_t keysOnDisk() const { return keysOnDisk_; }
  /// Starts the id of a row, to which the caller adds a key.
  [[nodiscard]] RowWriter& startRow();
  /// Appends the entries for those of these ids that are on disk.
  void load(std::vector<std::string> ids);
  /// Appends the next few entries that are on disk, from `cursor` on, which starts empty. Returns
  /// false if there are no more.
  bool loadNext(std::string& cursor);
  /// Call these before and after all entries are erased.
  void startClearing();
  void finishClearing();

 private:
  friend TimerQueueBase;

  [[nodiscard]] virtual std::size_t keysInMemory() const = 0;
  /// What the hash table takes, without what its entries own.
  [[nodiscard]] virtual std::size_t tableBytes() const = 0;
  [[nodiscard]] virtual std::size_t keyHeapBytesAt(Id id) const = 0;
  [[nodiscard]] virtual std::size_t valueHeapBytesAt(Id id) const = 0;
  virtual void writeKey(Id id, RowWriter& row) const = 0;
  virtual void writeEntries(Id id, RowWriter& row) const = 0;
  [[nodiscard]] virtual DueTimes dueTimesAt(Id id) const = 0;
  /// Schedules the entry's timers as if none had been scheduled.
  virtual void scheduleAt(Id id) = 0;
  /// Appends the row's entry. Returns false instead if its key is in memory.
  virtual bool readRow(const StateRow& row, bool isRestored) = 0;
  virtual void removeAt(Id id) = 0;
  virtual void removeAll() = 0;
  /// Frees spare capacity. After an eviction, it also forgets which keys were not on disk.
  virtual void shrink(bool hasEvicted) = 0;

  void measure(Deadline deadline) final;
  void freeUnused() final;
  void evict(double fraction) final;
  [[nodiscard]] std::size_t changedBytes() const final;
  void save(bool all) final;
  void discard() final;

  StateRow rowAt(Id id);
  void log(Id id, const StateRow& row);
  void recordErasure(Id id);
  void remove(Id id);
  bool loadRow(const StateRow& row, const DueTimes& due);
  void countRewrite(const StateRow& row);
  [[nodiscard]] std::size_t countTimers() const;
  void clearTimers();

  bool keepsFlags_;
  std::size_t keysOnDisk_ = 0;  // these are not in memory
  std::vector<std::uint8_t> flags_;
  std::vector<std::uint32_t> savedBytes_;  // the size of each entry's row in the change log, or 0

  RowFormat format_;
  std::string idPrefix_;
  bool pinned_ = false;
  bool erasesRange_ = false;      // one call will erase all its rows from the disk
  bool resistsEviction_ = false;  // its values are large, and were in use when it was to evict
  std::size_t bytesOnDisk_ = 0;
  std::size_t rewrittenBytes_ = 0;
  std::size_t nextToEvict_ = 0;

  std::array<TimerQueueBase*, 2> timers_{};  // by `TimeDomain`
  // How many timers and keys there were when the timers were last scheduled anew.
  std::size_t liveTimers_ = 0;
  std::size_t keysOfLiveTimers_ = 0;

  /// What the first entries of the table own.
  struct HeapSum {
    std::size_t keys = 0;
    std::size_t keyBytes = 0;
    std::size_t valueBytes = 0;
  };
  bool ownsHeap_;
  HeapSum measured_;   // by the last pass
  HeapSum measuring_;  // by the pass that is under way
};

}  // namespace osprey::detail
