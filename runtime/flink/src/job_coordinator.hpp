// Does the work that a job on Flink needs exactly once. It distributes restored state, requests the
// checkpoints that cannot wait for the interval, aligns the sources' watermarks, and ends the job.
// It runs in the child process of the Flink operator named "conductor". Each restart makes a new
// one.
#pragma once

#include "checkpoint/protocol.hpp"
#include "job_message.hpp"
#include "peer_host.hpp"
#include "snapshot.hpp"

namespace osprey::detail::flink {

class JobCoordinator final : public Peer {
 public:
  /// `job` must outlive the coordinator.
  JobCoordinator(const JobSpec& job, std::uint64_t run, FrameSender sendFrames,
                 const std::vector<std::string>& restored, const Frame& open);

  void onFrame(Frame frame) override;
  void onTick() override;

 private:
  /// What the job starts from. CheckpointFolder.java has the same values, in the same order.
  enum class StartKind : std::uint8_t { Nothing, PreviousRun, Savepoint, LocalSavepoint };

  struct Spout {
    Address address;
    std::size_t group;
    Timestamp watermark = Timestamp::min();
    Timestamp lastSent = Timestamp::min();
  };

  void onMessage(Address from, JobMessage message);
  void startTasks();
  std::optional<Checkpoint> restoredCheckpoint();
  void stop(StopMode stopMode);
  void onBarrier(std::uint64_t id);
  void updateCounts(Address from, const JobMessage& message);
  /// Called when one task of the component has read its finite broadcasts. When all its tasks have,
  /// this notifies the spouts.
  void onBroadcastRead(std::size_t component);
  void finishJob();
  void onAnswer(const Frame& answer);
  void alignWatermarks();

  void sendRequest(Frame::Kind kind, std::int64_t requestId = 0, std::string text = {}) const;
  void sendToLauncher(const JobMessage& message) const;
  [[nodiscard]] JobMessage progress() const;

  const JobSpec* job_;
  std::uint64_t run_;
  FrameSender sendFrames_;
  StartKind startKind_;
  std::string restorePath_;
  std::optional<CoordinatorState> restoredState_;
  std::vector<Address> tasks_;

  std::mutex mutex_;  // guards the rest
  std::vector<Spout> spouts_;
  std::vector<std::string> unkeyedStates_;
  std::map<std::pair<std::size_t, std::size_t>, Counts> counts_;  // by component and task
  std::vector<std::string> configKeysRead_;
  std::optional<StopMode> stopMode_;
  std::size_t tasksNotReady_;
  std::size_t tasksRunning_;
  std::uint64_t checkpoints_ = 0;
  std::uint64_t pendingBarrier_ = 0;  // a barrier that came before the tasks were ready
  CheckpointProtocol protocol_{job_->topology};
  bool stoppedByFlink_ = false;
  bool progressChanged_ = false;
};

}  // namespace osprey::detail::flink
