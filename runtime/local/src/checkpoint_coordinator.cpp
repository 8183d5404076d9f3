#include "checkpoint_coordinator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <osprey/detail/core/log.hpp>

namespace osprey::detail {
namespace {

constexpr std::chrono::seconds longWait{60};

}  // namespace

CheckpointCoordinator::CheckpointCoordinator(const JobSpec& job, CheckpointStore& store,
                                             SupervisorInbox& supervisorInbox,
                                             JobHistory& jobHistory, CheckpointLog& checkpointLog,
                                             const Start& start, Send send)
    : job_{&job},
      store_{&store},
      supervisorInbox_{&supervisorInbox},
      jobHistory_{&jobHistory},
      checkpointLog_{&checkpointLog},
      send_{std::move(send)},
      protocol_{job.topology} {
  protocol_.startFrom(start);
}

std::optional<Duration> CheckpointCoordinator::tick() {
  const Steady::time_point now = Steady::now();
  if (closed_) return std::nullopt;
  if (!pending_) {
    const std::size_t savepoints = supervisorInbox_->savepointRequests();
    if (now < due_ && savepoints == 0 && !protocol_.isUrgent()) return due_ - now;
    auto [barrier, checkpoint] = protocol_.begin(store_->nextNumber());
    barrier.endsCalls = barrier.last && supervisorInbox_->replacementEndsCalls();
    pending_ = {.barrier = barrier,
                .checkpoint = std::move(checkpoint),
                .began = now,
                .savepoints = savepoints,
                .awaited = job_->topology.tasks()};
    jobHistory_->beginCheckpoint();
    send_(pending_->barrier);
  }
  if (now < pending_->began + longWait) return pending_->began + longWait - now;
  if (!std::exchange(pending_->warned, true)) warnOfSlowCheckpoint(*pending_);
  return std::nullopt;
}

void CheckpointCoordinator::handleEvent(TaskEvent event) {
  if (event.kind == TaskEvent::Kind::CheckpointRequested) {
    protocol_.onCheckpointRequested();
  } else if (event.kind != TaskEvent::Kind::Barrier) {
    protocol_.onSpoutFinished(event.kind == TaskEvent::Kind::SpoutHalted);
  } else if (pending_) {
    std::ranges::move(event.snapshots, std::back_inserter(pending_->snapshots));
    if (--pending_->awaited > 0) return;
    complete(std::move(*pending_));
    pending_.reset();
  }
}

void CheckpointCoordinator::complete(PendingCheckpoint pending) {
  Checkpoint& checkpoint = pending.checkpoint;
  checkpoint.taken = std::chrono::system_clock::now();
  std::uint64_t bytes = 0;
  for (TaskSnapshot& each : pending.snapshots) {
    bytes += each.counts.stateBytes;
    if (OperatorState* state = protocol_.entryOf(checkpoint, each.component))
      state->tasks[each.task] = std::move(each.state);
  }
  store_->add(checkpoint);
  jobHistory_->add({checkpoint.number, checkpoint.taken, Steady::now() - pending.began, bytes});

  ++checkpointLog_->checkpoints;
  checkpointLog_->counts = std::move(pending.snapshots);
  closed_ = pending.barrier.last;
  protocol_.complete(checkpoint.number);
  pending.barrier.kind = Control::Kind::Completion;
  send_(pending.barrier);
  for (; pending.savepoints > 0; --pending.savepoints)
    answer(supervisorInbox_->takeSavepointRequest(), checkpoint);

  // However slow checkpoints are, leave the job some time between them.
  const Duration interval = job_->settings.checkpoint.interval;
  due_ = std::max(pending.began + interval, Steady::now() + (interval / 2));
}

void CheckpointCoordinator::answer(SupervisorInbox::Request request,
                                   const Checkpoint& checkpoint) const {
  const bool logs = job_->role == Role::Program;
  try {
    const std::string path = store_->addSavepoint(checkpoint, std::move(request.path));
    if (logs) logInfo(fmt::format("the savepoint is '{}'", path));
    request.answer.set_value({.path = path});
  } catch (const Error& error) {
    if (logs) logWarning(error.what());
    request.answer.set_value({.failure = error.what()});
  }
}

void CheckpointCoordinator::warnOfSlowCheckpoint(const PendingCheckpoint& pending) const {
  const Topology& topology = job_->topology;
  std::vector<std::string_view> late;
  for (const std::vector<std::size_t>& stage : topology.stages) {
    const Component& head = topology.components[stage.front()];
    const auto passed =
        std::ranges::count(pending.snapshots, stage.front(), &TaskSnapshot::component);
    if (std::cmp_less(passed, head.parallelism)) late.emplace_back(head.name);
  }
  logWarning(fmt::format(
      "checkpoint {} has waited {} s for the stages that start with {}. One of them is very slow, "
      "or a spout does not return from next",
      pending.barrier.id, longWait.count(), fmt::join(late, ", ")));
}

void CheckpointCoordinator::finish() {
  checkpointLog_->halted = protocol_.stoppedEarly();
  if (!checkpointLog_->halted) store_->markFinished();
}

}  // namespace osprey::detail
