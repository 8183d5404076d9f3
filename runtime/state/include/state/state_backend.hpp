// What the keyed state of all tasks in one process shares: the memory budget and the disk.
#pragma once

#include <osprey/detail/core/settings.hpp>

#include "state/change_log.hpp"
#include "state/spill_store.hpp"

namespace osprey::detail {

/// The folder in which a job's scratch folders are made. Empty for the temporary folder.
std::string scratchParentOf(const Settings& settings);

/// Thread-safe.
class StateBackend {
 public:
  struct Options {
    std::size_t budget;
    /// How many operators with keyed state the process runs, counting each task.
    std::size_t users = 1;
    /// Where the change logs go. Null if the job takes no checkpoints.
    std::shared_ptr<RunFolder> logFolder{};
    std::shared_ptr<RunFolder> scratch{};
  };

  explicit StateBackend(Options options) : options_{std::move(options)} {}

  /// Returns null if the job takes no checkpoints.
  [[nodiscard]] std::unique_ptr<ChangeLog> makeChangeLog() const;

  /// Returns a number that no other user has, with which its keys on disk start.
  [[nodiscard]] std::uint32_t newSpace() { return spaces_++; }
  /// Opens the store when it is first needed. Throws `Error` if there can be none.
  [[nodiscard]] SpillStore& spillStore();
  [[nodiscard]] bool hasSpilled() const { return spilled_; }

  /// A user reports that its memory has changed.
  void update(std::size_t before, std::size_t now) { used_ += now - before; }
  [[nodiscard]] bool wouldExceedBudget(std::size_t before, std::size_t now) const {
    return used_ + now - before > tableBudget();
  }
  /// How many bytes a user that takes `own` bytes must now free.
  [[nodiscard]] std::size_t bytesToFree(std::size_t own) const;
  /// How many more bytes a user may take before it must ask `bytesToFree` again.
  [[nodiscard]] std::size_t headroom() const;
  [[nodiscard]] std::size_t budget() const { return options_.budget; }

 private:
  /// The part of the budget that the store on disk does not take for its buffers and its cache.
  [[nodiscard]] std::size_t tableBudget() const;
  /// How far below the budget eviction goes, so that it is not needed again at once.
  [[nodiscard]] std::size_t slack() const;

  Options options_;
  std::atomic<std::size_t> used_ = 0;
  std::atomic<std::uint32_t> spaces_ = 0;
  std::atomic<bool> spilled_ = false;
  std::mutex mutex_;  // guards the opening of the store
  std::unique_ptr<SpillStore> spillStore_;
};

}  // namespace osprey::detail
