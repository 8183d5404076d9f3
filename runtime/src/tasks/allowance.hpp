// How much one task may have on its way to another.
#pragma once

#include <condition_variable>
#include <mutex>
#include <osprey/runtime/settings.hpp>

namespace osprey::detail {

/// One thread takes, and any may give back or abandon.
class Allowance {
 public:
  explicit Allowance(QueueLimits limits) : limits_{limits} {}

  /// Waits for room for one batch. Throws `Abandoned` after `abandon`.
  void take(std::size_t bytes);
  void giveBack(std::size_t batches, std::size_t bytes);
  void abandon();

 private:
  [[nodiscard]] bool halfEmpty() const;

  QueueLimits limits_;
  std::mutex mutex_;  // guards the rest
  std::condition_variable room_;
  std::size_t batches_ = 0;
  std::size_t bytes_ = 0;
  bool abandoned_ = false;
};

}  // namespace osprey::detail
