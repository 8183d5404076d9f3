#include "attempt.hpp"

#include "control/program.hpp"

namespace osprey::detail {

Attempt::Attempt(Deployment& deployment, SharedState shared, CheckpointStore* store,
                 CheckpointLog& checkpointLog, Start start)
    : job_{&deployment.job},
      supervisorInbox_{&shared.supervisorInbox},
      jobHistory_{&shared.jobHistory},
      states_{std::move(start.states)},
      migratedState_{std::move(start.scratch)},
      unready_{job_->settings.workers.count},
      running_{unready_ + 1} {
  const JobSpec& job = deployment.job;
  SharedCounters& sharedCounters = deployment.sharedCounters;
  if (store != nullptr) store->adoptSharedFiles();
  HostContext hostContext{.reportEvent = [&deployment, shared](TaskEvent event) {
    if (event.kind != TaskEvent::Kind::RecordSampled && event.kind != TaskEvent::Kind::SplitNamed)
      return shared.supervisorInbox.push(std::move(event));
    const TaskSnapshot& from = event.snapshots.front();
    if (event.kind == TaskEvent::Kind::RecordSampled)
      return shared.taps.add(deployment.labels[from.component], from.task, std::move(event.text));
    deployment.splitNames.set({from.component, from.task, event.split}, std::move(event.text));
  }};
  if (unready_ > 0) {
    // Credit arrives only for batches that the task group has sent, so the group exists by then.
    pool_ = std::make_unique<WorkerPool>(
        job, hostContext.reportEvent, [this](const Credit& credit) { taskGroup_->credit(credit); });
    hostContext.endpoints = pool_->endpoints();
    hostContext.returnCredit = [this](std::size_t host, const Credit& credit) {
      pool_->send(host, credit);
    };
  }
  taskGroup_ = std::make_unique<LocalTaskGroup>(job, sharedCounters, std::move(hostContext));
  if (pool_) pool_->launch(sharedCounters.descriptor(), store == nullptr ? -1 : store->lock());
  if (store != nullptr) {
    coordinator_.emplace(
        job, *store, *supervisorInbox_, shared.jobHistory, checkpointLog, start,
        [this](const Control& message) {
          taskGroup_->sendToSpouts(message);
          if (pool_)
            pool_->sendToAll({.kind = WorkerCommand::Kind::SendToSpouts, .control = message});
        });
  }
  supervisorInbox_->attach(taskGroup_.get());
}

Attempt::~Attempt() {
  supervisorInbox_->attach(nullptr);
  if (running_ > 0) taskGroup_->abandon();
  if (pool_) pool_->requestExit();
  taskGroup_->join();
  if (pool_) {
    pool_.reset();
    ScratchFolder::removeAbandoned(scratchParentOf(job_->settings));  // of a worker that was killed
  }
  supervisorInbox_->take(Duration::zero());  // the next attempt must not see these events
}

void Attempt::run(const std::function<void()>& onStarted) {
  if (unready_ == 0) begin();
  for (bool started = false; running_ > 0;) {
    for (TaskEvent& event : supervisorInbox_->take(tick())) {
      handleEvent(std::move(event));
      if (!coordinator_ || !coordinator_->hasCompletedOne() || std::exchange(started, true))
        continue;
      migratedState_.reset();
      onStarted();
    }
  }
  if (coordinator_) coordinator_->finish();
}

/// Starts the tasks. It is called only when every worker has reported the same plan, so that a
/// worker with another plan changes nothing.
void Attempt::begin() {
  std::vector<std::vector<TaskSnapshot>> byHost(running_);
  for (std::size_t component = 0; component < states_.size(); ++component) {
    const Placement& placement = job_->topology.components[component].placement;
    for (std::size_t task = 0; task < states_[component].size(); ++task) {
      byHost[placement.hostOf(task)].push_back(
          {component, task, std::move(states_[component][task])});
    }
  }
  if (pool_) sendChanges();
  for (std::size_t host = 1; host < byHost.size(); ++host) {
    pool_->send(
        host, WorkerCommand{.kind = WorkerCommand::Kind::Start, .states = std::move(byHost[host])});
  }
  taskGroup_->start(std::move(byHost.front()));
  jobHistory_->enter(JobPhase::Running);
}

void Attempt::handleEvent(TaskEvent event) {
  using enum TaskEvent::Kind;
  switch (event.kind) {
    case Alive:
    case Drained:
    case RecordSampled:
    case SplitNamed:
      break;
    case Ready:
      checkSamePlan(job_->plan, event.text, "worker " + std::to_string(event.host));
      if (--unready_ == 0) begin();
      break;
    case Barrier:
    case SpoutEnded:
    case SpoutHalted:
    case CheckpointRequested:
      if (coordinator_) coordinator_->handleEvent(std::move(event));
      break;
    case Stop:
      supervisorInbox_->end(job_->settings.stopMode());
      break;
    case Failure:
    case UsageFailure:
      if (event.host == 0) std::rethrow_exception(taskGroup_->failure());
      if (event.kind == UsageFailure) throw UsageError{event.text};
      throw Error{event.text};
    case Ended:
      ConfigAccess::noteAsked(job_->config, event.keys);
      --running_;
      break;
  }
}

/// Does the periodic work, and returns the time until it must be called again.
std::optional<Duration> Attempt::tick() {
  supervisorInbox_->throwIfKilled();
  const bool begun = unready_ == 0;
  const std::optional<Duration> untilCheckpoint =
      begun && coordinator_ ? coordinator_->tick() : std::nullopt;
  if (!pool_) return untilCheckpoint;
  if (begun) sendChanges();
  if (const auto stopMode = supervisorInbox_->taskStopMode();
      begun && stopMode && !std::exchange(endSent_, true)) {
    pool_->sendToAll({.kind = WorkerCommand::Kind::End, .stopMode = *stopMode});
  }
  const Duration untilCheck = pool_->check();
  const auto longest = std::ranges::max_element(pool_->unresponsiveFor());
  jobHistory_->setUnresponsive(
      {static_cast<std::size_t>(longest - pool_->unresponsiveFor().begin()), *longest});
  return std::min(untilCheck, untilCheckpoint.value_or(untilCheck));
}

void Attempt::sendChanges() {
  for (const Properties::Change& change : job_->properties->changesSince(changesSent_)) {
    pool_->sendToAll({.kind = WorkerCommand::Kind::SetProperty, .change = change});
  }
}

}  // namespace osprey::detail
