// The task of a stage that starts with a spout. Barriers and completions enter the job here.
#pragma once

#include <mutex>
#include <osprey/detail/core/event.hpp>

#include "tasks/task.hpp"
#include "tasks/watermark_aligner.hpp"

namespace osprey::detail {

class SpoutTask final : public Task {
 public:
  SpoutTask(TaskGroup& taskGroup, std::size_t stage, std::size_t index);

  /// Queues a barrier or a completion for the task to forward. Thread-safe.
  void enqueue(const Control& message);

 private:
  using Steady = std::chrono::steady_clock;

  void interruptInput() noexcept override { wakeUp_.set(); }
  void processInput(Stage& stage) override;
  /// Polls the spout until it ends or is stopped. Returns true if it reached the end of its input.
  bool read(Stage& stage);
  /// Sleeps once if the operators downstream cannot take records now, and returns whether it has.
  bool pauseForConsumers(Stage& stage, Duration& backoff);
  /// Sleeps until the idle spout may have more. `backoff` is the limit if it has to be polled.
  void awaitInput(Stage& stage, Duration backoff, bool draining);
  /// Announces for how long the spout has been caught up. Returns false if its server may be down.
  bool announceSilence(Stage& stage);
  /// Forwards barriers until the stage's calls have ended, since the end of input would block the
  /// task until then. Returns false if the job is suspended first.
  bool awaitCalls(Stage& stage);
  /// Whether the spout may have returned `Done` because of a stop.
  bool stopped(Stage& stage);
  /// Whether a downstream operator must still read its rules before this spout may start.
  bool awaitsBroadcast();
  void forwardQueued(Stage& stage);
  /// Forwards queued messages until one of them is a completion. Sleeps while there are none.
  void awaitCompletion(Stage& stage);
  bool sleep(int descriptor, std::optional<Duration> timeout);

  WatermarkAligner aligner_;
  /// The flags of the asynchronous operators downstream.
  std::vector<const std::atomic<bool>*> backlogs_;
  Event wakeUp_;
  std::uint64_t completions_ = 0;
  std::size_t broadcastsRead_ = 0;   // the consumers that have read their broadcasts
  Steady::time_point caughtUpAt_{};  // as last announced
  bool paused_ = false;
  std::atomic<bool> hasQueued_ = false;
  std::mutex mutex_;  // guards `queued_`
  std::vector<Control> queued_;
};

}  // namespace osprey::detail
