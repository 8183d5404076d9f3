#include "tasks/task.hpp"

#include <pthread.h>

#include <osprey/detail/core/log_context.hpp>

#include "tasks/task_group.hpp"

namespace osprey::detail {
namespace {

/// So that `top -H` and a debugger show which operator a thread runs.
void nameThread(const std::string& name) {
  constexpr std::size_t longestName = 15;
  pthread_setname_np(pthread_self(), name.substr(0, longestName).c_str());
}

constexpr std::size_t mostTasksPerCore = 8;

/// With many more tasks than cores, a task that is woken should wait for its turn, and then find
/// several batches. Otherwise it would preempt its sender for every batch.
void scheduleAsBatch() {
  if (sched_getscheduler(0) != SCHED_OTHER) return;
  const sched_param none{};
  pthread_setschedparam(pthread_self(), SCHED_BATCH, &none);
}

}  // namespace

Task::Task(TaskGroup& taskGroup, std::size_t stage, std::size_t index)
    : taskGroup_{&taskGroup},
      stage_{stage},
      index_{index},
      spins_{taskGroup.spec().settings.spins},
      isOversubscribed_{taskGroup.spec().topology.tasks() > mostTasksPerCore * usableCores()} {}

void Task::connect(std::size_t link, std::size_t target, OutputChannel& channel) {
  channels_[{link, target}] = &channel;
}

void Task::run(std::vector<TaskState> states) noexcept {
  const JobSpec& job = taskGroup_->spec();
  const Component& first = job.topology.components[head()];
  const StepCounters own = stepCounters(head());
  BusyTimeTracker timeTracker{{&own.counters->busy, own.cells},
                              own.counters->idle,
                              own.counters->blocked,
                              job.topology.metricRegistry.get()};
  try {
    nameThread(first.name);
    if (isOversubscribed_) scheduleAsBatch();
    Stage stage{job.topology, stage_, index_, job.settings.batch, job.config, *this};
    stage.open(std::exchange(states, {}));
    processInput(stage);
  } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): the task group has the cause
  } catch (...) {
    fail({first.name, index_, first.parallelism, job.config, *taskGroup_},
         std::current_exception());
  }
  stateReporter_ = {};
}

void Task::forwardCheckpointMessage(Stage& stage, const Control& message) {
  throwIfJobFailed();
  if (message.kind == Control::Kind::Completion) {
    closed_ = message.last;
    return stage.accept(message);
  }
  TaskEvent event{TaskEvent::Kind::Barrier};
  auto component = taskGroup_->spec().topology.stages[stage_].begin();
  std::vector<PendingState> states = stage.checkpoint(message);
  bool isWritten = true;
  for (const PendingState& pending : states) {
    isWritten &= pending.keyed.isReady;
    stepCounters(*component).counters->stateBytes = pending.state.bytes() + pending.keyed.liveBytes;
    event.snapshots.push_back(
        {*component, index_, {}, taskGroup_->sharedCounters().read(*component, index_)});
    ++component;
  }
  throwIfJobFailed();  // an operator may have swallowed a downstream failure
  if (isWritten || taskGroup_->spec().settings.engine.awaitsState) {
    reportState(std::move(states), std::move(event));
    return throwIfJobFailed();
  }
  stateReporter_ =
      startThread([this, own = std::move(states), report = std::move(event)]() mutable {
        reportState(std::move(own), std::move(report));
      });
}

void Task::reportState(std::vector<PendingState> states, TaskEvent event) noexcept {
  const JobSpec& job = taskGroup_->spec();
  const Component* component = &job.topology.components[head()];
  try {
    for (std::size_t place = 0; place < states.size(); ++place) {
      component = &job.topology.components[event.snapshots[place].component];
      event.snapshots[place].state = std::move(states[place]).await();
    }
    taskGroup_->reportEvent(std::move(event));
  } catch (...) {
    fail({component->name, index_, component->parallelism, job.config, *taskGroup_},
         std::current_exception());
  }
}

void Task::acceptControl(Stage& stage, InputGate& gate, std::size_t sender,
                         const Control& message) {
  gate.accept(sender, message);
  if (message.kind != Control::Kind::End || !gate.ended()) return;
  throwIfJobFailed();
  stage.accept(message);
}

std::optional<Duration> Task::letInputGather(std::optional<Duration> timeout) const {
  constexpr Duration pause = std::chrono::milliseconds{2};
  // On a cluster, the job's tasks do not all share this host's cores.
  const bool isOnCluster = taskGroup_->spec().settings.engine.isolatesTasks;
  if (!isOversubscribed_ || isOnCluster || spins_ || timeout.value_or(pause) < pause)
    return timeout;
  std::this_thread::sleep_for(pause);
  return timeout ? std::optional{*timeout - pause} : std::nullopt;
}

bool Task::isDone(const InputGate& gate) const {
  return taskGroup_->checkpointed() ? closed_ : gate.ended();
}

std::optional<Duration> Task::tick(Stage& stage) const {
  if (!stage.deadline()) return std::nullopt;
  stage.tick();
  const std::optional<Timestamp> deadline = stage.deadline();
  const Timestamp time = now();
  return deadline ? std::optional{std::max(*deadline, time) - time} : std::nullopt;
}

void Task::send(std::size_t link, std::size_t target, Batch& batch) {
  taskGroup_->sharedCounters()
      .counters(taskGroup_->spec().topology.links[link].to, target)
      .arrived += batch.size();
  channels_.at({link, target})->send(batch);
}

void Task::send(std::size_t link, std::size_t target, const Control& message) {
  throwIfJobFailed();  // a swallowed failure must not lead to a clean end
  channels_.at({link, target})->send(message);
}

void Task::reportSample(std::size_t component, std::string_view record) {
  constexpr std::size_t longest = 1U << 16U;
  if (record.ends_with('\n')) record.remove_suffix(1);
  taskGroup_->reportEvent(
      {.kind = TaskEvent::Kind::RecordSampled,
       .text = std::string{record.substr(0, longest)} + (record.size() > longest ? "..." : ""),
       .snapshots = {{component, index_}}});
}

void Task::nameSplit(std::size_t component, SplitId split, std::string_view name) {
  taskGroup_->reportEvent({.kind = TaskEvent::Kind::SplitNamed,
                           .text = std::string{name},
                           .snapshots = {{component, index_}},
                           .split = split});
}

void Task::rearm() {
  taskGroup_->flushTimer().arm(flushFlag_);
  if (taskGroup_->failed()) flushFlag_.set();
  throwIfJobFailed();
}

/// The interval grows with the parallelism. If `n` senders each sent a watermark to `n` receivers
/// at every flush, the job would do little else.
bool Task::watermarksDue() {
  constexpr Duration longestWait = std::chrono::milliseconds{100};
  const auto time = std::chrono::steady_clock::now();
  if (time < nextWatermarksAt_) return false;
  const JobSpec& job = taskGroup_->spec();
  const auto others = static_cast<Duration::rep>(job.topology.components[head()].parallelism - 1);
  nextWatermarksAt_ = time + std::min(others * job.settings.batchDelay, longestWait);
  return true;
}

void Task::fail(const TaskContext& where, std::exception_ptr cause) noexcept {
  taskGroup_->fail(where, cause);
}

void Task::throwIfJobFailed() {
  heartbeat_.store(true, std::memory_order_relaxed);
  if (taskGroup_->failed()) throw Abandoned{};
}

std::size_t Task::head() const { return taskGroup_->spec().topology.stages[stage_].front(); }
StepCounters Task::stepCounters(std::size_t component) {
  return taskGroup_->sharedCounters().stepCounters(component, index_);
}
Timestamp Task::now() const { return taskGroup_->now(); }
JobState& Task::job() { return *taskGroup_; }
StateBackend& Task::stateBackend() { return taskGroup_->stateBackend(); }

}  // namespace osprey::detail
