// Credit-based flow control: limits the batches and bytes in flight from one task to another.
#pragma once

#include <condition_variable>
#include <mutex>
#include <osprey/detail/core/settings.hpp>

namespace osprey::detail {

/// Only the sender's thread may call `take`. Any thread may call `giveBack` and `abandon`.
class SendCredit {
 public:
  explicit SendCredit(QueueLimits limits) : limits_{limits} {}

  /// Waits for room for one batch. Throws `Abandoned` after `abandon`.
  void take(std::size_t bytes);
  void giveBack(std::size_t batches, std::size_t bytes);
  void abandon();
  [[nodiscard]] QueueLimits limits() const { return limits_; }

 private:
  [[nodiscard]] bool halfEmpty() const;

  QueueLimits limits_;
  std::mutex mutex_;  // guards the rest
  std::condition_variable room_;
  std::size_t batches_ = 0;
  std::size_t bytes_ = 0;
  bool abandoned_ = false;
};

/// The credit that a receiver in another process has consumed and not yet returned.
class UnreturnedCredit {
 public:
  explicit UnreturnedCredit(QueueLimits limits) : limits_{limits} {}

  /// Counts one batch, and returns the credit that must be sent back now, if any. A blocked sender
  /// needs half of its credit back, so a smaller amount can wait.
  std::optional<QueueLimits> add(std::size_t bytes) {
    ++unreturned_.batches;
    unreturned_.bytes += bytes;
    if (unreturned_.batches < limits_.batches / 2 && unreturned_.bytes < limits_.bytes / 2)
      return std::nullopt;
    return std::exchange(unreturned_, {});
  }

 private:
  QueueLimits limits_;
  QueueLimits unreturned_{};
};

}  // namespace osprey::detail
