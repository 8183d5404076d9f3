// A timer thread that flushes batches, so that a slow stream does not wait for a full batch.
#pragma once

#include <osprey/detail/core/event.hpp>
#include <osprey/detail/core/flush_flag.hpp>
#include <thread>
#include <vector>

namespace osprey::detail {

/// Sets each task's flush flag at most `delay` after the task cleared it. The thread sleeps while
/// no flag is clear.
class FlushTimer {
 public:
  /// The flags must outlive the timer. If it `keepsRunning`, no task has to wake its thread.
  FlushTimer(std::vector<FlushFlag*> flushFlags, Duration delay, bool keepsRunning);
  FlushTimer(const FlushTimer&) = delete;
  FlushTimer& operator=(const FlushTimer&) = delete;
  ~FlushTimer();

  /// Clears the flag and starts the timer. Call it from the thread of the flag's task.
  void arm(FlushFlag& flushFlag);

 private:
  void run();

  std::vector<FlushFlag*> flushFlags_;
  Duration delay_;
  bool keepsRunning_;
  std::atomic<bool> armed_ = false;
  std::atomic<bool> closing_ = false;
  Event closed_;
  std::jthread thread_;
};

}  // namespace osprey::detail
