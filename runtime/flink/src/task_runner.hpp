// Runs one task of one stage on Flink. It passes Flink's checkpoints to the task, and reports the
// task's events and counts to the coordinator.
#pragma once

#include "checkpoint/stateful_operators.hpp"
#include "job_message.hpp"
#include "peer_host.hpp"
#include "single_task_group.hpp"

namespace osprey::detail::flink {

class TaskRunner final : public Peer {
 public:
  /// `job` must outlive the runner.
  TaskRunner(const JobSpec& job, Address own, FrameSender sendFrames, RestoredState restored);

  void onFrame(Frame frame) override;
  void onTick() override;

 private:
  using Steady = std::chrono::steady_clock;

  // These run on the thread that calls `onFrame`.
  void onMessage(JobMessage message);
  void start(JobMessage message);
  void onBarrier(std::uint64_t id);
  void onCompletion(std::uint64_t id);

  // These run on the task's thread.
  void onTaskEvent(TaskEvent event);
  void takeState(std::vector<TaskSnapshot> saved);

  void sendState() const;
  void deleteFilesNotIn(const std::vector<TaskSnapshot>& saved);

  void checkForStall();
  void sendCounts(JobMessage message);
  void sendToCoordinator(const JobMessage& message) const {
    sendFrames_(encodeFrame(coordinatorAddress, message));
  }

  const JobSpec* job_;
  const std::vector<std::size_t>* components_;
  std::size_t index_;
  FrameSender sendFrames_;
  StatefulOperators statefulOperators_;
  SharedCounters sharedCounters_;
  RestoredState restored_;  // until the task starts

  Control announcedBarrier_{};  // the latest barrier that came in a `Data` frame
  std::uint64_t pendingCheckpoint_ = 0;
  bool draining_ = false;
  /// Set when the task has had its final barrier. The completion of that barrier ends the task.
  std::atomic<bool> closing_ = false;
  std::atomic<bool> running_ = false;
  Steady::time_point lastResponsive_ = Steady::now();

  std::mutex stateMutex_;  // guards the next two, once the task has started
  /// The latest snapshot. Flink may take checkpoints after the final one, and each gets this.
  std::vector<TaskSnapshot> lastState_;
  /// The files in the scratch folder that the latest snapshot or the restored state refers to.
  std::set<std::string> files_;

  std::mutex mutex_;  // guards the next two
  std::string lastCounts_;
  bool ended_ = false;

  SingleTaskGroup taskGroup_;
};

}  // namespace osprey::detail::flink
