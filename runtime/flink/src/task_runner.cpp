#include "task_runner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <osprey/detail/config/text.hpp>

#include "checkpoint/migration.hpp"
#include "checkpoint/stateful_operators.hpp"
#include "snapshot.hpp"

namespace osprey::detail::flink {

TaskRunner::TaskRunner(const JobSpec& job, Address own, FrameSender sendFrames,
                       RestoredState restored)
    : job_{&job},
      components_{&job.topology.stages.at(stageAt(own))},
      index_{taskAt(own)},
      sendFrames_{std::move(sendFrames)},
      statefulOperators_{statefulOperatorsOf(job.topology)},
      sharedCounters_{job.topology},
      restored_{std::move(restored)},
      taskGroup_{job, sharedCounters_, own, sendFrames_,
                 [this](TaskEvent event) { onTaskEvent(std::move(event)); }} {
  sendToCoordinator({.kind = JobMessage::Kind::Ready, .texts = std::move(restored_.unkeyed)});
}

void TaskRunner::onFrame(Frame frame) {
  using enum Frame::Kind;
  switch (frame.kind) {
    case Data:
      if (frame.number == 0) {
        const auto header = decodePayload<DataHeader>(frame);
        if (header.control.kind == Control::Kind::Barrier) announcedBarrier_ = header.control;
      }
      return taskGroup_.addData(std::move(frame));
    case Credit:
      return taskGroup_.addCredit(frame.address, frame.number);
    case Message:
      return onMessage(decodePayload<JobMessage>(frame));
    case Barrier:
      return onBarrier(frame.number);
    case Completion:
      return onCompletion(frame.number);
    case Halt:
      closing_ = true;
      return taskGroup_.end(StopMode::Suspend);
    case Drain:
      draining_ = true;
      return taskGroup_.drain();
    default:
      throw Error{
          fmt::format("a task cannot take a frame of kind {}", static_cast<int>(frame.kind))};
  }
}

void TaskRunner::onMessage(JobMessage message) {
  if (message.kind == JobMessage::Kind::Start) return start(std::move(message));
  if (message.kind == JobMessage::Kind::End) return taskGroup_.end(message.stopMode);
  const std::vector<Component>& components = job_->topology.components;
  if (message.kind == JobMessage::Kind::BroadcastRead) {
    for (std::size_t task = 0; task < components[message.number].parallelism; ++task)
      sharedCounters_.counters(message.number, task).broadcastRead = true;
    return;
  }
  // An `Align` message has only the lowest watermark, so use it for all the other tasks.
  for (std::size_t other = 0; other < components.size(); ++other) {
    for (std::size_t task = 0; task < components[other].parallelism; ++task) {
      if (other != components_->front() || task != index_)
        sharedCounters_.watermark(other, task) = message.time;
    }
  }
}

void TaskRunner::start(JobMessage message) {
  if (message.number == 1) job_->disk->waitForLocks(job_->settings.flink.timeout);
  for (std::size_t place = 0; place < message.snapshots.size() && message.number == 1; ++place) {
    TaskSnapshot& saved = message.snapshots[place];
    restored_.keyedAt(place).moveTo(saved.state);
    for (const SortedRun& run : saved.state.runs) files_.insert(run.path);
    const Component& component = job_->topology.components[saved.component];
    try {
      migrateTables(saved.state, component.recovery.state, Tables::All, restored_.scratch);
      if (!firstTaskGetsAll(job_->topology, saved.component))
        checkOwnsKeys(saved.state, index_, component.parallelism);
      movePiecesToRows(saved.state, component.recovery.state);
    } catch (const Error& change) {
      throw Error{fmt::format("cannot resume {}: {}", component.name, change.what())};
    }
  }
  restored_.keyed.clear();
  if (message.number == 1) deleteFilesNotIn(message.snapshots);
  sharedCounters_.reset(message.snapshots);
  running_ = true;
  taskGroup_.start(std::move(message.snapshots), restored_.scratch);
}

void TaskRunner::onBarrier(std::uint64_t id) {
  if (closing_) {
    const std::scoped_lock lock{stateMutex_};
    return sendState();
  }
  // Flink may have aborted the barrier that was announced as the last. The announcement then
  // applies to the next barrier.
  closing_ = announcedBarrier_.last || draining_;
  const Control barrier{.kind = Control::Kind::Barrier,
                        .id = id,
                        .last = closing_,
                        .pauses = announcedBarrier_.pauses && announcedBarrier_.id == id};
  pendingCheckpoint_ = id;
  taskGroup_.addControl(barrier);
}

/// A sink commits everything that it has prepared. So a completion that arrives after a later
/// barrier is ignored, and the completion of that later barrier commits both.
void TaskRunner::onCompletion(std::uint64_t id) {
  if (id < pendingCheckpoint_ || pendingCheckpoint_ == 0) return;
  taskGroup_.addControl({.kind = Control::Kind::Completion,
                         .id = std::exchange(pendingCheckpoint_, 0),
                         .last = closing_});
}

void TaskRunner::onTaskEvent(TaskEvent event) {
  using enum TaskEvent::Kind;
  switch (event.kind) {
    case Barrier:
      return takeState(std::move(event.snapshots));
    case SpoutEnded:
    case SpoutHalted:
      sendToCoordinator({event.kind == SpoutEnded ? JobMessage::Kind::SpoutEnded
                                                  : JobMessage::Kind::SpoutHalted});
      [[fallthrough]];
    case Drained:
      return sendFrames_(Frame{Frame::Kind::Drained}.bytes());
    case Stop:
      return sendToCoordinator(
          {.kind = JobMessage::Kind::End, .stopMode = job_->settings.stopMode()});
    case CheckpointRequested:
      return sendToCoordinator({JobMessage::Kind::RequestCheckpoint});
    case SplitNamed:
      return sendToCoordinator({.kind = JobMessage::Kind::SplitNamed,
                                .number = event.split,
                                .text = std::move(event.text),
                                .snapshots = std::move(event.snapshots)});
    case Failure:
    case UsageFailure:
      return sendFrames_(encodeFailure(event));
    case Ended:
      running_ = false;
      return sendCounts({.kind = JobMessage::Kind::Ended, .texts = std::move(event.keys)});
    case Alive:
    case Ready:
    case RecordSampled:
      break;
  }
}

void TaskRunner::takeState(std::vector<TaskSnapshot> saved) {
  const std::scoped_lock lock{stateMutex_};
  deleteFilesNotIn(saved);
  lastState_ = std::move(saved);
  sendState();
}

void TaskRunner::sendState() const {
  const auto send = [this](const Frame& frame) { sendFrames_(frame.bytes()); };
  for (std::size_t place = 0; place < lastState_.size(); ++place)
    sendStateFrames(job_->topology, statefulOperators_, place, lastState_[place], send);
  send({Frame::Kind::SnapshotEnd});
}

/// Flink has its own copy of each snapshot, so only the files of the latest are needed.
void TaskRunner::deleteFilesNotIn(const std::vector<TaskSnapshot>& saved) {
  std::set<std::string> unneeded = std::exchange(files_, {});
  for (const TaskSnapshot& each : saved) {
    for (const SortedRun& run : each.state.runs) {
      files_.insert(run.path);
      unneeded.erase(run.path);
    }
  }
  for (const std::string& path : unneeded) {
    if (!path.empty()) unlink(path.c_str());
  }
}

void TaskRunner::onTick() {
  checkForStall();
  if (running_) sendCounts({JobMessage::Kind::Counts});
}

/// Sends the counts to Flink for its web page, and to the coordinator for the run's report.
void TaskRunner::sendCounts(JobMessage message) {
  const std::scoped_lock lock{mutex_};
  if (ended_) return;
  ended_ = message.kind == JobMessage::Kind::Ended;
  const Timestamp watermark = taskGroup_.watermark();
  Frame metrics{Frame::Kind::Counts, 0,
                watermark == Timestamp::min()
                    ? std::numeric_limits<std::int64_t>::min()
                    : floor<std::chrono::milliseconds>(watermark).time_since_epoch().count()};
  for (const std::size_t component : *components_) {
    const Counts counts = sharedCounters_.read(component, index_);
    message.snapshots.push_back({.component = component, .task = index_, .counts = counts});
    const bool reads = job_->topology.components[component].isSpout();
    const std::array numbers{reads ? counts.out : counts.in, counts.out, counts.dropped};
    metrics.payload.append(reinterpret_cast<const char*>(numbers.data()), sizeof numbers);
  }
  message.time = sharedCounters_.watermark(components_->front(), index_);
  std::string bytes = metrics.bytes() + (ended_ ? Frame{Frame::Kind::Done}.bytes() : "") +
                      encodeFrame(coordinatorAddress, message);
  if (bytes != lastCounts_) sendFrames_(lastCounts_ = std::move(bytes));
}

/// Throws if an operator hangs. Tasks in the launcher are not checked, because they may wait for a
/// person, as `print` waits for a pager.
void TaskRunner::checkForStall() {
  const Component& head = job_->topology.components[components_->front()];
  const Duration limit = job_->settings.flink.stall;
  const Steady::time_point now = Steady::now();
  const bool watched = running_ && head.placement.workers > 0;
  if (!watched || (now - lastResponsive_ > limit / 4 && taskGroup_.isResponsive()))
    lastResponsive_ = now;
  if (now - lastResponsive_ <= limit * 5 / 4) return;
  running_ = false;
  std::vector<std::string_view> names;
  for (const std::size_t each : *components_)
    names.emplace_back(job_->topology.components[each].name);
  throw Error{fmt::format(
      "task {} of '{}' hangs: a call to one of its operators has not returned for {}, which is "
      "osprey.flink.stall",
      index_ + 1, fmt::join(names, " -> "), formatDuration(limit))};
}

}  // namespace osprey::detail::flink
