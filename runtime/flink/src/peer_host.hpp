// The C++ side of one Flink task, in a child process or in the launcher.
#pragma once

#include <atomic>

#include "control/engine.hpp"
#include "frame.hpp"
#include "snapshot.hpp"

namespace osprey::detail::flink {

/// The `JobCoordinator`, or the `TaskRunner` of a stage's task. One thread calls `onFrame`, and
/// another thread may call `onTick` at the same time.
class Peer {
 public:
  virtual ~Peer() = default;
  /// Must not block until a later frame arrives, because the same thread delivers that frame.
  virtual void onFrame(Frame frame) = 0;
  /// Called about once per `tickInterval`.
  virtual void onTick() = 0;
};

/// How often counts and watermarks are sent. It grows with the number of tasks, because they all
/// pass through the JobManager.
Duration tickInterval(const Topology& topology);

std::string encodeFailure(const TaskEvent& event, const std::string& prefix = {});

/// What Flink has restored for one task.
struct RestoredState {
  /// Has the files of the keyed state. The task goes on to keep its own there.
  std::shared_ptr<RunFolder> scratch;
  std::vector<std::string> unkeyed{};
  /// By the operator's index in its stage.
  std::map<std::size_t, RestoredKeyGroups> keyed{};

  RestoredKeyGroups& keyedAt(std::size_t place) {
    return keyed.try_emplace(place, scratch).first->second;
  }
};

/// Creates the peer when the Flink task opens, and forwards calls to it. It turns any exception
/// into a `Failure` frame, which fails the job.
class PeerHost {
 public:
  /// `job` must outlive the host.
  PeerHost(const JobSpec& job, std::uint64_t run, FrameSender sendFrames);

  void onFrame(Frame frame);
  void onTick();

 private:
  const JobSpec* job_;
  std::uint64_t run_;
  FrameSender sendFrames_;
  RestoredState restored_;
  std::unique_ptr<Peer> peer_;
  std::atomic<bool> open_ = false;
};

}  // namespace osprey::detail::flink
