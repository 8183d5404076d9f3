// Lets another thread wake a task, wherever that task sleeps.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <osprey/core/time.hpp>

namespace osprey::detail {

class Wakeup {
 public:
  /// `interruptInput` ends the task's wait for input. It must be thread-safe, and must not throw.
  explicit Wakeup(std::function<void()> interruptInput = [] {})
      : interruptInput_{std::move(interruptInput)} {}

  /// Ends the task's current sleep, or else its next one. Any thread may call it.
  void signal() noexcept;
  /// Sleeps until `signal` is called, without taking input. Only the task's thread may call it.
  void await(Duration timeout);

 private:
  std::function<void()> interruptInput_;
  std::mutex mutex_;  // guards `signalled_`
  std::condition_variable changed_;
  bool signalled_ = false;
};

}  // namespace osprey::detail
