#include "job_coordinator.hpp"

#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>

#include "paths.hpp"
#include "single_task_group.hpp"

namespace osprey::detail::flink {
namespace {

/// The id of the coordinator's own requests. The launcher's ids start at 1.
constexpr std::int64_t ownRequestId = 0;

}  // namespace

JobCoordinator::JobCoordinator(const JobSpec& job, std::uint64_t run, FrameSender sendFrames,
                               const std::vector<std::string>& restored, const Frame& open)
    : job_{&job},
      run_{run},
      sendFrames_{std::move(sendFrames)},
      startKind_{static_cast<StartKind>(open.number)},
      restorePath_{plainPath(open.payload)},
      tasksNotReady_{job.topology.tasks()},
      tasksRunning_{tasksNotReady_} {
  if (!restored.empty()) restoredState_ = decodeCoordinatorState(restored.front());
  const Topology& topology = job.topology;
  const std::vector<std::size_t> groups = watermarkGroups(topology);
  for (std::size_t stage = 0; stage < topology.stages.size(); ++stage) {
    const std::size_t head = topology.stages[stage].front();
    for (std::size_t task = 0; task < topology.components[head].parallelism; ++task) {
      tasks_.push_back(addressOf(stage, task));
      if (topology.components[head].isSpout()) spouts_.push_back({tasks_.back(), groups[head]});
    }
  }
}

void JobCoordinator::onFrame(Frame frame) {
  using enum Frame::Kind;
  const std::scoped_lock lock{mutex_};
  switch (frame.kind) {
    case Message:
      return onMessage(frame.address, decodePayload<JobMessage>(frame));
    case Barrier:
      return onBarrier(frame.number);
    case Completion:
      protocol_.complete(frame.number);
      ++checkpoints_;
      progressChanged_ = true;
      return;
    case Drain:
      stoppedByFlink_ = true;
      if (tasksRunning_ > 0)
        sendToLauncher({.kind = JobMessage::Kind::End, .stopMode = StopMode::Drain});
      return sendFrames_(Frame{Drained}.bytes());
    case Halt:
      stoppedByFlink_ = true;
      return sendFrames_(Frame{Done}.bytes());
    case Answer:
    case Refusal:
      return onAnswer(frame);
    default:  // such as `Credit`, which the coordinator does not need
      return;
  }
}

void JobCoordinator::onMessage(Address from, JobMessage message) {
  using enum JobMessage::Kind;
  switch (message.kind) {
    case Ready:
      std::ranges::move(message.texts, std::back_inserter(unkeyedStates_));
      if (--tasksNotReady_ == 0) startTasks();
      return;
    case Counts:
      return updateCounts(from, message);
    case SpoutHalted:
    case SpoutEnded:
      if (protocol_.onSpoutFinished(message.kind == SpoutHalted))
        sendRequest(Frame::Kind::Checkpoint);
      return;
    case RequestCheckpoint:
      if (protocol_.onCheckpointRequested()) sendRequest(Frame::Kind::Checkpoint);
      return;
    case Ended:
      updateCounts(from, message);
      std::ranges::move(message.texts, std::back_inserter(configKeysRead_));
      if (--tasksRunning_ == 0) finishJob();
      return;
    case SplitNamed:
      return sendToLauncher(message);
    case End:
      return stop(message.stopMode);
    case Savepoint:
      return sendRequest(Frame::Kind::Savepoint, static_cast<std::int64_t>(message.number),
                         message.text);
    case JobEndedAck:
      return sendFrames_(Frame{Frame::Kind::Done}.bytes());
    default:
      throw Error{fmt::format("the job coordinator got a message of unknown kind {}",
                              static_cast<int>(message.kind))};
  }
}

void JobCoordinator::startTasks() {
  const Topology& topology = job_->topology;
  const CheckpointSettings& settings = job_->settings.checkpoint;
  const bool restoredByFlink = restoredState_.has_value();
  const bool restarted = restoredState_ && restoredState_->run == run_;
  if (restarted) job_->disk->waitForLocks(job_->settings.flink.timeout);
  const bool fromSavepoint = !restarted && startKind_ >= StartKind::Savepoint;
  const auto onWarning = [this](const std::string& warning) {
    job_->settings.flink.detached
        ? logWarning(warning)
        : sendToLauncher({.kind = JobMessage::Kind::Warning, .text = warning});
  };
  Start start =
      startFrom({topology, settings, job_->config, *job_->disk, onWarning, !restoredByFlink},
                restoredCheckpoint(), fromSavepoint);
  start.origin = 0;  // the bridge keeps track of which savepoint a run has come from
  protocol_.startFrom(start);
  for (const Resource& resource : topology.resources) resource.create();

  for (const Address address : tasks_) {
    JobMessage message{JobMessage::Kind::Start, restoredByFlink ? 1U : 0U};
    const std::size_t task = taskAt(address);
    for (const std::size_t component : topology.stages[stageAt(address)]) {
      message.snapshots.push_back(
          {component, task, std::move(start.states[component][task]), counts_[{component, task}]});
    }
    sendFrames_(encodeFrame(address, message));
  }
  if (const std::optional<StopMode> early = std::exchange(stopMode_, {})) stop(*early);
  // The spouts read nothing until a first checkpoint has recorded the initial state of the inputs
  // and outputs.
  if (settings.on()) sendRequest(Frame::Kind::Checkpoint);
  if (pendingBarrier_ > 0) onBarrier(pendingBarrier_);
}

std::optional<Checkpoint> JobCoordinator::restoredCheckpoint() {
  if (!restoredState_) {
    if (startKind_ == StartKind::Nothing) return std::nullopt;
    if (startKind_ != StartKind::LocalSavepoint)
      throw Error{fmt::format("cannot start from '{}': it is not of an Osprey job", restorePath_)};
    Checkpoint savepoint = readCheckpoint(restorePath_);
    verifyRuns(savepoint);
    return savepoint;
  }
  Checkpoint checkpoint = std::move(restoredState_->checkpoint);
  std::vector<std::string> missing;
  const std::vector<TaskSnapshot> counts =
      restoreUnkeyedState(std::exchange(unkeyedStates_, {}), checkpoint, missing);
  checkpoint.path = restorePath_;
  if (restoredState_->run == run_) {
    checkpoint.path = fmt::format("checkpoint {}", checkpoint.number);
    checkpoints_ = restoredState_->checkpoints + 1;
    for (const TaskSnapshot& each : counts) counts_[{each.component, each.task}] = each.counts;
  }
  // Flink matches state by name only, and an unnamed operator's name depends on its position.
  std::erase_if(checkpoint.operators, [&](const OperatorState& each) {
    if (std::ranges::count(missing, each.name) == 0) return false;
    if (checkpoint.moment == Checkpoint::Moment::Initial) return true;
    if (each.named || std::ranges::count(job_->settings.checkpoint.discard, each.name) > 0)
      return false;
    throw Error{fmt::format(
        "cannot resume from '{}': it has state for {}, and no such operator is in that place among "
        "those that have no name. {}",
        restorePath_, each.name, howToDiscard(each.name))};
  });
  return checkpoint;
}

void JobCoordinator::stop(StopMode stopMode) {
  if (stopMode_) return;
  stopMode_ = stopMode;
  const JobMessage message{.kind = JobMessage::Kind::End, .stopMode = stopMode};
  sendToLauncher(message);
  if (tasksNotReady_ > 0) return;
  for (const Address task : tasks_) sendFrames_(encodeFrame(task, message));
}

void JobCoordinator::onBarrier(std::uint64_t id) {
  if (tasksNotReady_ > 0) return void(pendingBarrier_ = id);
  auto [barrier, checkpoint] = protocol_.begin(id);
  if ((barrier.last || barrier.pauses) && !stoppedByFlink_) {
    sendFrames_(encodeControl(0, {.isControl = true, .control = barrier}));
  }
  const CoordinatorState state{run_, checkpoints_, std::move(checkpoint)};
  sendFrames_(stateFrame(state).bytes() + Frame{Frame::Kind::SnapshotEnd}.bytes());
}

void JobCoordinator::updateCounts(Address from, const JobMessage& message) {
  for (const TaskSnapshot& each : message.snapshots) {
    const Counts before = std::exchange(counts_[{each.component, each.task}], each.counts);
    if (each.counts.broadcastRead && !before.broadcastRead) onBroadcastRead(each.component);
  }
  const auto spout = std::ranges::find(spouts_, from, &Spout::address);
  if (spout != spouts_.end()) spout->watermark = message.time;
  progressChanged_ = true;
}

void JobCoordinator::onBroadcastRead(std::size_t component) {
  for (std::size_t task = 0; task < job_->topology.components[component].parallelism; ++task) {
    if (!counts_[{component, task}].broadcastRead) return;
  }
  for (const Spout& spout : spouts_)
    sendFrames_(
        encodeFrame(spout.address, {.kind = JobMessage::Kind::BroadcastRead, .number = component}));
}

/// Called when all tasks have ended, so the sinks have committed the last checkpoint. Flink deletes
/// that checkpoint when the job ends, so this requests a savepoint or a `finished` marker.
void JobCoordinator::finishJob() {
  if (!job_->settings.checkpoint.on()) return onAnswer({Frame::Kind::Answer, 0, ownRequestId});
  sendRequest(protocol_.stoppedEarly() ? Frame::Kind::Savepoint : Frame::Kind::Finish,
              ownRequestId);
}

void JobCoordinator::onAnswer(const Frame& answer) {
  const bool refused = answer.kind == Frame::Kind::Refusal;
  if (answer.number != ownRequestId) {
    JobMessage message{JobMessage::Kind::Savepoint, static_cast<std::uint64_t>(answer.number)};
    (refused ? message.texts.emplace_back() : message.text) = answer.payload;
    return sendToLauncher(message);
  }
  if (stoppedByFlink_) return;
  if (refused) throw Error{"cannot write to the checkpoint folder: " + answer.payload};
  sendToLauncher(progress());
  sendToLauncher(
      {.kind = JobMessage::Kind::JobEnded, .text = answer.payload, .texts = configKeysRead_});
  if (job_->settings.flink.detached) sendFrames_(Frame{Frame::Kind::Done}.bytes());
}

void JobCoordinator::onTick() {
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(progressChanged_, false)) return;
  sendToLauncher(progress());
  alignWatermarks();
}

void JobCoordinator::alignWatermarks() {
  for (Spout& spout : spouts_) {
    Timestamp slowest = Timestamp::max();
    for (const Spout& other : spouts_) {
      if (&other != &spout && other.group == spout.group)
        slowest = std::min(slowest, other.watermark);
    }
    if (std::exchange(spout.lastSent, slowest) == slowest) continue;
    sendFrames_(encodeFrame(spout.address, {.kind = JobMessage::Kind::Align, .time = slowest}));
  }
}

void JobCoordinator::sendRequest(Frame::Kind kind, std::int64_t requestId, std::string text) const {
  if (stoppedByFlink_) return;
  sendFrames_(Frame{kind, routerAddress, requestId, std::move(text)}.bytes());
}

void JobCoordinator::sendToLauncher(const JobMessage& message) const {
  if (!job_->settings.flink.detached) sendFrames_(encodeFrame(launcherAddress, message));
}

JobMessage JobCoordinator::progress() const {
  JobMessage message{JobMessage::Kind::Progress, checkpoints_};
  for (const auto& [place, counts] : counts_) {
    message.snapshots.push_back({.component = place.first, .task = place.second, .counts = counts});
  }
  return message;
}

}  // namespace osprey::detail::flink
