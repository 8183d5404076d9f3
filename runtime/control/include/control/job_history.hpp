// A job's phase, recent checkpoints and last error, for monitoring.
#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <optional>
#include <osprey/core/time.hpp>
#include <string>

namespace osprey::detail {

enum class JobPhase : std::uint8_t {
  Running,
  Restarting,
  Rescaling,
  Changing,
  Stopping,
  Finished,
  Suspended,
  Failed
};

constexpr std::string_view nameOf(JobPhase phase) {
  constexpr std::array names{"running",  "restarting", "rescaling", "changing",
                             "stopping", "finished",   "suspended", "failed"};
  return names.at(static_cast<std::size_t>(phase));
}

constexpr bool hasTasks(JobPhase phase) {
  return phase == JobPhase::Running || phase == JobPhase::Rescaling ||
         phase == JobPhase::Changing || phase == JobPhase::Stopping;
}

/// Thread-safe.
class JobHistory {
 public:
  struct CheckpointTaken {
    std::uint64_t number;
    Timestamp time;
    /// The time from sending the barrier to writing the file.
    Duration duration;
    std::uint64_t bytes;
  };

  struct ErrorEntry {
    Timestamp time;
    std::string message;
  };

  struct UnresponsiveWorker {
    std::size_t worker = 0;
    Duration duration{};
  };

  /// A copy of the history at one moment.
  struct View {
    JobPhase phase = JobPhase::Running;
    /// The latest checkpoints, oldest first.
    std::deque<CheckpointTaken> checkpoints;
    /// When the checkpoint in progress began.
    std::optional<Timestamp> checkpointBegan;
    std::optional<ErrorEntry> lastError;
    /// The worker that has not answered for the longest time.
    UnresponsiveWorker unresponsive;
  };

  [[nodiscard]] View read() const {
    const std::scoped_lock lock{mutex_};
    return view_;
  }

  void enter(JobPhase phase) {
    const std::scoped_lock lock{mutex_};
    view_.phase = phase;
    view_.unresponsive = {};
    view_.checkpointBegan.reset();
  }

  void beginCheckpoint() {
    const std::scoped_lock lock{mutex_};
    view_.checkpointBegan = std::chrono::system_clock::now();
  }

  void add(const CheckpointTaken& checkpoint) {
    constexpr std::size_t kept = 30;
    const std::scoped_lock lock{mutex_};
    view_.checkpointBegan.reset();
    view_.checkpoints.push_back(checkpoint);
    if (view_.checkpoints.size() > kept) view_.checkpoints.pop_front();
  }

  void setUnresponsive(UnresponsiveWorker unresponsive) {
    const std::scoped_lock lock{mutex_};
    view_.unresponsive = unresponsive;
  }

  void addError(std::string message) {
    const std::scoped_lock lock{mutex_};
    view_.lastError = {std::chrono::system_clock::now(), std::move(message)};
  }

 private:
  mutable std::mutex mutex_;
  View view_;
};

}  // namespace osprey::detail
