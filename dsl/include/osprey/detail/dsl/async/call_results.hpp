// How the result of an asynchronous call gets from any thread to the task that started the call.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace osprey::detail {

class Wakeup;

/// With neither a value nor a failure, the call gives no record.
struct CallResult {
  std::uint64_t call = 0;
  std::shared_ptr<void> value{};
  std::optional<std::string> failure{};
};

/// The results that a task has not taken yet. It may outlive the job. Thread-safe.
class CallResults {
 public:
  /// Call it on the task's thread. `wakeup` must be valid until `close`.
  explicit CallResults(Wakeup& wakeup) : wakeup_{&wakeup} {}

  void add(CallResult result);
  [[nodiscard]] bool empty() const { return empty_; }
  /// Swaps the results into `taken`, which must be empty.
  void take(std::vector<CallResult>& taken);
  /// Makes `add` ignore its result from now on.
  void close();

 private:
  const std::thread::id task_ = std::this_thread::get_id();
  std::atomic<bool> empty_ = true;
  std::mutex mutex_;  // guards the rest
  Wakeup* wakeup_;
  std::vector<CallResult> results_;
};

/// What the copies of one `Completion` share. Thread-safe.
class CallHandle {
 public:
  CallHandle(std::shared_ptr<CallResults> results, std::uint64_t call)
      : results_{std::move(results)}, call_{call} {}
  CallHandle(const CallHandle&) = delete;
  CallHandle& operator=(const CallHandle&) = delete;
  /// Fails the call, unless it has ended.
  ~CallHandle();

  /// Does nothing if the call has ended.
  void end(std::shared_ptr<void> value, std::optional<std::string> failure = {});

 private:
  std::shared_ptr<CallResults> results_;
  std::uint64_t call_;
  std::atomic<bool> ended_ = false;
};

}  // namespace osprey::detail
