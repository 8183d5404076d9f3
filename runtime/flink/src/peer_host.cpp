#include "peer_host.hpp"

#include "job_coordinator.hpp"
#include "task_runner.hpp"

namespace osprey::detail::flink {

Duration tickInterval(const Topology& topology) {
  using namespace std::chrono_literals;
  return std::max<Duration>(100ms, 2ms * topology.tasks());
}

std::string encodeFailure(const TaskEvent& event, const std::string& prefix) {
  return Frame{Frame::Kind::Failure, 0, event.kind == TaskEvent::Kind::UsageFailure ? 1 : 0,
               prefix + event.text}
      .bytes();
}

PeerHost::PeerHost(const JobSpec& job, std::uint64_t run, FrameSender sendFrames)
    : job_{&job},
      run_{run},
      sendFrames_{std::move(sendFrames)},
      restored_{std::make_shared<ScratchFolder>(scratchParentOf(job.settings))} {}

void PeerHost::onFrame(Frame frame) try {
  if (open_) return peer_->onFrame(std::move(frame));
  if (frame.kind == Frame::Kind::Restored) {
    return frame.number == unkeyed ? restored_.unkeyed.push_back(std::move(frame.payload))
                                   : restored_.keyedAt(frame.address).add(frame.payload);
  }
  if (frame.kind != Frame::Kind::Open) return;
  if (frame.address == coordinatorAddress) {
    peer_ = std::make_unique<JobCoordinator>(*job_, run_, sendFrames_, restored_.unkeyed, frame);
  } else {
    peer_ = std::make_unique<TaskRunner>(*job_, frame.address, sendFrames_, std::move(restored_));
  }
  open_ = true;
} catch (...) {
  sendFrames_(encodeFailure(failureEvent()));
}

void PeerHost::onTick() try {
  if (open_) peer_->onTick();
} catch (...) {
  sendFrames_(encodeFailure(failureEvent()));
}

}  // namespace osprey::detail::flink
