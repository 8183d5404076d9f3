#include "tasks/task_group.hpp"

#include <fmt/format.h>

#include <osprey/detail/core/failure.hpp>
#include <osprey/detail/core/log.hpp>
#include <osprey/detail/core/log_context.hpp>

#include "state/memory_limit.hpp"

namespace osprey::detail {
namespace {

/// Half of the memory, divided among the job's processes that have keyed state, since they may all
/// be on one machine.
std::size_t defaultStateBudget(const Topology& topology, const EngineTraits& engine) {
  std::set<std::pair<std::size_t, std::size_t>> processes;
  for (std::size_t stage = 0; stage < topology.stages.size(); ++stage) {
    for (const std::size_t index : topology.stages[stage]) {
      const Component& component = topology.components[index];
      for (std::size_t task = 0; component.recovery.state.hasRows() && task < component.parallelism;
           ++task) {
        processes.insert(engine.isolatesTasks
                             ? std::pair{stage, task}
                             : std::pair{std::size_t{0}, component.placement.hostOf(task)});
      }
    }
  }
  return memoryLimit() / 2 / std::max<std::size_t>(processes.size(), 1);
}

}  // namespace

TaskGroup::TaskGroup(const JobSpec& job, SharedCounters& sharedCounters,
                     std::function<void(TaskEvent)> reportEvent, Duration counterLag)
    : job_{&job},
      sharedCounters_{&sharedCounters},
      reportEvent_{std::move(reportEvent)},
      counterLag_{counterLag} {}

Task& TaskGroup::addTask(Address address, std::unique_ptr<Task> task) {
  if (auto* spout = dynamic_cast<SpoutTask*>(task.get())) spouts_.push_back(spout);
  return *(tasks_[address] = std::move(task));
}

Task* TaskGroup::find(Address address) const {
  const auto found = tasks_.find(address);
  return found == tasks_.end() ? nullptr : found->second.get();
}

void TaskGroup::destroyTasks() {
  abandon();
  join();
  flushTimer_.reset();
  tasks_.clear();
}

void TaskGroup::throwCannotStart(const Topology& topology, const std::exception& error) {
  throw Error{fmt::format(
      "cannot start {} tasks: {}. Each needs a thread and a few file descriptors, so lower the "
      "parallelism or raise the limit with ulimit",
      topology.tasks(), error.what())};
}

StateBackend::Options TaskGroup::stateOptions(std::shared_ptr<RunFolder> scratch) const {
  const Settings& settings = job_->settings;
  const Topology& topology = job_->topology;
  std::size_t users = 0;
  for (const auto& [address, task] : tasks_) {
    for (const std::size_t component : topology.stages[address.first])
      users += topology.components[component].recovery.state.hasRows() ? 1 : 0;
  }
  std::shared_ptr<RunFolder> logFolder = settings.checkpoint.on() ? scratch : nullptr;
  if (!scratch) scratch = std::make_shared<ScratchFolder>(scratchParentOf(settings));
  // A folder that cannot be used must fail the job now, and not when the state has grown.
  if (users > 0 && !settings.state.folder.empty()) static_cast<void>(scratch->newPath());
  if (settings.checkpoint.on() && !logFolder)
    logFolder = std::make_shared<SharedFolder>(settings.checkpoint.folder, *job_->disk);
  const std::optional<std::size_t> chosen = settings.state.memory;
  return {chosen ? *chosen : defaultStateBudget(topology, settings.engine),
          std::max<std::size_t>(users, 1), std::move(logFolder), std::move(scratch)};
}

void TaskGroup::start(std::vector<TaskSnapshot> states, std::shared_ptr<RunFolder> scratch) {
  stateBackend_ = std::make_unique<StateBackend>(stateOptions(std::move(scratch)));
  std::map<std::pair<std::size_t, std::size_t>, TaskState> byComponentAndTask;
  for (TaskSnapshot& each : states)
    byComponentAndTask[{each.component, each.task}] = std::move(each.state);
  running_ = tasks_.size();
  if (tasks_.empty()) reportEvent({TaskEvent::Kind::Ended});
  try {
    std::vector<FlushFlag*> flushFlags;
    for (const auto& [address, task] : tasks_) flushFlags.push_back(&task->flushFlag());
    flushTimer_ = std::make_unique<FlushTimer>(std::move(flushFlags), job_->settings.batchDelay,
                                               job_->settings.spins);
    for (const auto& [address, task] : tasks_) {
      std::vector<TaskState> own;
      for (const std::size_t component : job_->topology.stages[address.first]) {
        own.push_back(std::move(byComponentAndTask.at({component, address.second})));
      }
      threads_.push_back(startThread([this, &each = *task, own = std::move(own)]() mutable {
        each.run(std::move(own));
        if (--running_ > 0 || failed_) return;
        reportEvent({.kind = TaskEvent::Kind::Ended, .keys = ConfigAccess::asked(job_->config)});
      }));
    }
  } catch (const std::exception& error) {
    abandon();
    throwCannotStart(job_->topology, error);
  }
}

void TaskGroup::sendToSpouts(const Control& message) {
  for (SpoutTask* spout : spouts_) spout->enqueue(message);
}

void TaskGroup::end(StopMode stopMode) {
  {
    const std::scoped_lock lock{mutex_};
    if (!stopMode_) stopMode_ = stopMode;
  }
  interrupt();
}

void TaskGroup::stop() {
  end(job_->settings.stopMode());
  reportEvent({TaskEvent::Kind::Stop});
}

void TaskGroup::interrupt() noexcept {
  stopping_ = true;
  for (const auto& [address, task] : tasks_) {
    task->flushFlag().requestStop();
    task->wakeup().signal();
  }
}

void TaskGroup::abandon() noexcept {
  failed_ = true;
  interrupt();
  release();
}

void TaskGroup::join() {
  threads_.clear();
  stateBackend_.reset();
}

void TaskGroup::fail(const TaskContext& where, const std::exception_ptr& cause) noexcept {
  try {
    const std::scoped_lock lock{mutex_};
    if (failure_) return;  // later failures follow from the first
    failure_ = failureOf(where, cause, spec().topology);
    std::rethrow_exception(failure_);
  } catch (...) {
    abandon();
    reportEvent(failureEvent());
  }
}

std::exception_ptr TaskGroup::failure() const {
  const std::scoped_lock lock{mutex_};
  return failure_;
}

Timestamp TaskGroup::now() const {
  return startedAt_ + (std::chrono::steady_clock::now() - started_);
}

std::optional<StopMode> TaskGroup::stopMode() const {
  const std::scoped_lock lock{mutex_};
  return stopMode_;
}

TaskEvent failureEvent() {
  try {
    throw;
  } catch (const UsageError& error) {
    return {.kind = TaskEvent::Kind::UsageFailure, .text = error.what()};
  } catch (...) {
    return {.kind = TaskEvent::Kind::Failure, .text = describeCurrentException()};
  }
}

}  // namespace osprey::detail
