#include "tasks/spout_task.hpp"

#include "tasks/task_group.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

// An idle spout with no descriptor to wait on is polled again after a sleep, which doubles while
// the spout stays idle.
constexpr Duration minBackoff = 50us;
constexpr Duration maxBackoff = 10ms;
// A spout that is ahead of the others pauses for about as long as each of them needs to run once.
constexpr Duration pausePerSource = 100us;
// Each time that a spout runs, it sends to every downstream task. That is efficient only with at
// least this many records for each.
constexpr std::uint64_t leastLeadPerSource = 256;
constexpr Duration signalLag = 100ms;
constexpr Duration silenceInterval = 100ms;
// A spout that has not caught up for this long is behind, blocked or cut off from its server.
constexpr Duration longestGap = 1s;

std::set<std::size_t> downstreamOf(const Topology& topology, std::size_t spout) {
  std::set<std::size_t> reached{spout};
  for (std::size_t before = 0; std::exchange(before, reached.size()) < reached.size();) {
    for (const Link& link : topology.links) {
      if (reached.contains(link.from)) reached.insert(link.to);
    }
  }
  return reached;
}

}  // namespace

SpoutTask::SpoutTask(TaskGroup& taskGroup, std::size_t stage, std::size_t index)
    : Task{taskGroup, stage, index},
      aligner_{taskGroup.sharedCounters().watermark(head(), index), taskGroup.counterLag()} {
  const Topology& topology = taskGroup.spec().topology;
  const std::vector<std::size_t> groups = watermarkGroups(topology);
  for (std::size_t other = 0; other < groups.size(); ++other) {
    if (!topology.components[other].isSpout() || groups[other] != groups[head()]) continue;
    for (std::size_t task = 0; task < topology.components[other].parallelism; ++task) {
      if (other != head() || task != index)
        aligner_.watch(taskGroup.sharedCounters().watermark(other, task));
    }
  }
  for (const std::size_t below : downstreamOf(topology, head())) {
    const Component& component = topology.components[below];
    if (!component.inputs.isAsync) continue;
    const bool isChained = topology.stageOf(below) == stage;
    for (std::size_t task = 0; task < component.parallelism; ++task) {
      if (!isChained || task == index)
        backlogs_.push_back(&taskGroup.sharedCounters().counters(below, task).hasBacklog);
    }
  }
}

void SpoutTask::processInput(Stage& stage) {
  // Read nothing until the first checkpoint has recorded the initial state of the inputs and
  // outputs.
  if (taskGroup().checkpointed()) awaitCompletion(stage);
  const bool whole = (stage.finished() || read(stage)) && awaitCalls(stage);
  const bool ends = whole || taskGroup().stopMode() == StopMode::Drain;
  stepCounters(head()).counters->interrupted = !whole;
  aligner_.markIdle();
  throwIfJobFailed();
  ends ? stage.accept(Control{Control::Kind::End}) : stage.flush();
  if (!taskGroup().checkpointed()) return;
  taskGroup().reportEvent({ends ? TaskEvent::Kind::SpoutEnded : TaskEvent::Kind::SpoutHalted});
  while (!closed()) awaitCompletion(stage);
}

bool SpoutTask::read(Stage& stage) {
  const std::atomic<std::uint64_t>& emitted = stepCounters(head()).counters->out;
  const std::uint64_t wholeLead = taskGroup().spec().settings.maxLead;
  const std::uint64_t sources = aligner_.sources();
  const std::uint64_t maxLead =
      std::clamp(leastLeadPerSource * sources, wholeLead / sources, wholeLead);
  bool draining = false;
  Duration backoff = minBackoff;
  while (true) {
    forwardQueued(stage);
    while (paused_) awaitCompletion(stage);
    if (flushFlag().stopping() && !draining) {
      if (taskGroup().stopMode() == StopMode::Pause || !stage.stop()) return false;
      draining = true;
    }
    if (!draining && pauseForConsumers(stage, backoff)) continue;
    tick(stage);
    const std::uint64_t before = emitted;
    if (aligner_.lead(stage.watermark(), before) > maxLead && !draining) {
      stage.flush(Flush::Records);
      const BusyTimeTracker::TimeScope blocked = BusyTimeTracker::blocked();
      sleep(-1, pausePerSource * sources);
      continue;
    }
    const Poll answer = stage.poll();
    if (answer == Poll::Done) return !stopped(stage);
    if (answer == Poll::Idle) stage.flush();
    if (answer == Poll::More || emitted != before) backoff = minBackoff;
    if (answer == Poll::More) continue;

    awaitInput(stage, backoff, draining);
    backoff = std::min(2 * backoff, maxBackoff);
  }
}

bool SpoutTask::pauseForConsumers(Stage& stage, Duration& backoff) {
  const auto isSet = [](const std::atomic<bool>* flag) { return flag->load(); };
  const bool lacksRules = awaitsBroadcast();
  if (!lacksRules && std::ranges::none_of(backlogs_, isSet)) return false;
  if (lacksRules) aligner_.markIdle();
  stage.flush();
  const std::optional<Duration> untilTick = tick(stage);
  if (stage.accountOfBacklog()) {
    whileIdle(stage, [&] { return sleep(-1, untilTick); });
  } else if (lacksRules || std::ranges::any_of(backlogs_, isSet)) {
    // Another task, which may be in another process, cannot wake this one.
    const BusyTimeTracker::TimeScope blocked = BusyTimeTracker::blocked();
    backoff = std::min(2 * backoff, maxBackoff);
    sleep(-1, std::min(backoff, untilTick.value_or(backoff)));
  }
  return true;
}

void SpoutTask::awaitInput(Stage& stage, Duration backoff, bool draining) {
  const Component& spout = taskGroup().spec().topology.components[head()];
  aligner_.markIdle();
  const bool isSilent = !spout.inputs.dataflow.silenceIsWatched || announceSilence(stage);
  std::optional<Duration> timeout = tick(stage);
  const auto limitTo = [&](Duration most) { timeout = std::min(most, timeout.value_or(most)); };
  const int ready = stage.waitOn();
  // A draining spout may end without making its descriptor readable.
  if (ready < 0 || draining) limitTo(spins() ? Duration::zero() : backoff);
  if (spout.features.silence) limitTo(silenceInterval);
  const auto wait = [&] {
    if (spins()) std::this_thread::yield();
    return waitFor(timeout, [&](std::optional<Duration> most) { return sleep(ready, most); });
  };
  if (isSilent) {
    whileIdle(stage, wait);
  } else {
    const BusyTimeTracker::TimeScope idle = BusyTimeTracker::idle();
    wait();
  }
}

bool SpoutTask::announceSilence(Stage& stage) {
  const Steady::time_point time = Steady::now();
  const Steady::time_point caughtUp = stage.caughtUpAt().value_or(time);
  if (const Duration span = caughtUp - caughtUpAt_; span >= silenceInterval) {
    caughtUpAt_ = caughtUp;
    if (span < longestGap) stage.accept({.kind = Control::Kind::CaughtUp, .span = span});
  }
  return time - caughtUp < longestGap;
}

bool SpoutTask::awaitCalls(Stage& stage) {
  if (!taskGroup().checkpointed()) return true;
  aligner_.markIdle();
  while (true) {
    forwardQueued(stage);
    stage.flush();
    const std::optional<Duration> untilTick = tick(stage);
    if (!stage.hasCalls()) return true;
    if (flushFlag().stopping()) return taskGroup().stopMode() == StopMode::Drain;
    const BusyTimeTracker::TimeScope idle = BusyTimeTracker::idle();
    sleep(-1, untilTick);
  }
}

bool SpoutTask::awaitsBroadcast() {
  const std::vector<Component>& components = taskGroup().spec().topology.components;
  const std::vector<std::size_t>& consumers = components[head()].waitsForBroadcastTo;
  for (; broadcastsRead_ < consumers.size(); ++broadcastsRead_) {
    const std::size_t consumer = consumers[broadcastsRead_];
    for (std::size_t task = 0; task < components[consumer].parallelism; ++task) {
      if (!taskGroup().sharedCounters().counters(consumer, task).broadcastRead) return true;
    }
  }
  return false;
}

bool SpoutTask::stopped(Stage& stage) {
  // Ctrl-C also ends the writer of a pipe, and that end can be seen before the signal is.
  const JobSpec& job = taskGroup().spec();
  if (job.role == Role::Program && taskGroup().checkpointed() &&
      job.topology.components[head()].recovery.readsLiveInput) {
    stage.flush();
    for (const Timestamp end = now() + signalLag; !flushFlag().stopping() && now() < end;)
      sleep(-1, end - now());
  }
  return flushFlag().stopping();
}

void SpoutTask::enqueue(const Control& message) {
  {
    const std::scoped_lock lock{mutex_};
    queued_.push_back(message);
  }
  hasQueued_ = true;
  wakeUp_.set();
}

void SpoutTask::forwardQueued(Stage& stage) {
  throwIfJobFailed();
  if (!hasQueued_) return;
  hasQueued_ = false;
  std::unique_lock lock{mutex_};
  const std::vector<Control> queued = std::exchange(queued_, {});
  lock.unlock();
  for (const Control& message : queued) {
    forwardCheckpointMessage(stage, message);
    paused_ = message.kind == Control::Kind::Barrier && message.pauses;
    if (message.kind == Control::Kind::Completion) ++completions_;
  }
}

void SpoutTask::awaitCompletion(Stage& stage) {
  const std::uint64_t before = completions_;
  for (forwardQueued(stage); completions_ == before; forwardQueued(stage)) {
    const BusyTimeTracker::TimeScope waits =
        paused_ ? BusyTimeTracker::blocked() : BusyTimeTracker::idle();
    sleep(-1, std::nullopt);
  }
}

/// Resetting the event loses no wake-up, since every caller checks the queue and the task group
/// next.
bool SpoutTask::sleep(int descriptor, std::optional<Duration> timeout) {
  const bool woken = waitReadable({descriptor, wakeUp_.descriptor()}, timeout);
  if (woken) wakeUp_.reset();
  return woken;
}

}  // namespace osprey::detail
