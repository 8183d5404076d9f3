#include "step.hpp"

#include <algorithm>
#include <osprey/detail/core/log.hpp>
#include <osprey/detail/state/held_records.hpp>

namespace osprey::detail {
namespace {

/// Only the task's own thread writes a counter, so this needs no locked instruction.
void add(std::atomic<std::uint64_t>& counter, std::size_t amount) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
}

std::optional<Timestamp> earlierOf(std::optional<Timestamp> one, std::optional<Timestamp> other) {
  return one && (!other || one < other) ? one : other;
}

}  // namespace

/// One outlet and its consumers. The last gets a batch itself. The others share it, or get a copy.
class Step::Output final : private Receiver {
 public:
  Output(Step& step, const RecordType& type, BatchLimits limits)
      : step_{&step},
        isMain_{step.outputs_.empty()},
        isBadRecords_{step.component_->inputs.badRecords &&
                      step.outputs_.size() + 1 == step.component_->outputs.size()},
        isSideOutput_{!isMain_ && (step.component_->dropReason.empty() ||
                                   (step.outputs_.size() > 1 && !isBadRecords_))},
        counter_{isMain_ || isSideOutput_ ? &step.counters_->out : &step.counters_->dropped},
        outlet_{type, limits, step.component_->features, step.host_->flushFlag(), *this},
        copy_{type} {}

  Outlet& outlet() { return outlet_; }

  void add(Receiver& consumer, TaskContext owner) {
    consumers_.push_back({&consumer, std::move(owner)});
  }

  void add(std::unique_ptr<Route> route, TaskContext owner) {
    add(*route, std::move(owner));
    routes_.push_back(std::move(route));
  }

  void flush(Flush what) {
    outlet_.flush();
    for (const auto& route : routes_) route->flush(what);
  }

 private:
  struct Consumer {
    Receiver* receiver;
    TaskContext owner;
  };

  void receive(Batch& batch) override {
    detail::add(*counter_, batch.size());
    if (isSideOutput_) detail::add(step_->counters_->sideOutput, batch.size());
    if (isBadRecords_) detail::add(step_->counters_->bad, batch.size());
    if (isMain_ && !step_->samplesInput_) step_->sample(batch);
    if (isMain_ && step_->component_->assignsTime) step_->publish();
    if (consumers_.empty()) detail::add(step_->counters_->unread, batch.size());
    for (const Consumer& consumer : consumers_) {
      attributeFailure(consumer.owner, *step_->host_, [&] {
        batch.isShared = &consumer != &consumers_.back();
        if (!batch.isShared || consumer.receiver->takesSharedBatches()) {
          consumer.receiver->receive(batch);
        } else {
          copy_.copyFrom(batch);
          consumer.receiver->receive(copy_);
          copy_.clear();
        }
      });
    }
  }

  void receive(const Control& message) override {
    if (message.kind == Control::Kind::Idle) step_->idle_ = true;
    if (message.kind == Control::Kind::Active) step_->idle_ = false;
    step_->publish();
    for (const Consumer& consumer : consumers_) consumer.receiver->receive(message);
  }

  void nameSplit(SplitId split, std::string_view name) override {
    step_->host_->nameSplit(step_->componentIndex_, split, name);
  }

  Step* step_;
  bool isMain_;
  bool isBadRecords_;
  bool isSideOutput_;
  std::atomic<std::uint64_t>* counter_;
  Outlet outlet_;
  Batch copy_;
  std::vector<Consumer> consumers_;
  std::vector<std::unique_ptr<Route>> routes_;
};

Step::Step(const Topology& topology, std::size_t component, std::size_t task, BatchLimits limits,
           const Config& config, StageHost& host)
    : componentIndex_{component},
      component_{&topology.components[component]},
      sampledAs_{topology.sampledAs(component)},
      samplesInput_{component_->isFormatter() ||
                    (component_->isSink() && !component_->inputs.combined)},
      context_{component_->name, task,       component_->parallelism,
               config,           host.job(), component_->inputs.dataflow},
      host_{&host},
      stepCounters_{host.stepCounters(component)} {
  for (const RecordType* type : component_->outputs) {
    outputs_.push_back(std::make_unique<Output>(*this, *type, limits));
    outlets_.push_back(&outputs_.back()->outlet());
  }
}

Step::~Step() = default;

void Step::chain(std::size_t output, Step& next, std::size_t input) {
  next.input_ = input;
  chained_.push_back(&next);
  outputs_[output]->add(next, next.context_);
}

void Step::connect(std::size_t output, std::unique_ptr<Route> route, const Component& consumer) {
  outputs_[output]->add(std::move(route), {consumer.name, 0, 1, context_.config(), host_->job()});
}

bool Step::busy() const { return depth_ > 0 || std::ranges::any_of(chained_, &Step::busy); }

void Step::create() {
  attributeFailure(context_, *host_, [&] {
    operator_ =
        component_->factory->create({context_, host_->flushFlag(), outlets_, component_->inputs,
                                     *this, counters_->rowsLeft, store_, host_->wakeup()});
    if (component_->inputs.heldForCheckpoint && !component_->inputs.isAsync)
      checkpointHold_.emplace(context_);
    if (component_->inputs.inTimeOrder)
      timeOrder_.emplace(*operator_, component_->inputs, context_, store_);
  });
}

void Step::open(const TaskState& state) {
  finished_ = state.finished;
  watermark_ = state.watermark;
  run([&](Operator& target) {
    store_.restore(state.runs);
    if (timeOrder_) timeOrder_->restoreBroadcast(state);
    if (holdsInput_) {
      Batch& held = heldInput_.emplace_back(*component_->inputs.types.front());
      heldForBroadcast(component_->inputs).restore(state, held);
    }
    target.restore(state);
    if (component_->assignsTime) {
      for (Outlet* outlet : outlets_) outlet->advance(state.watermark);
    }
    target.open();
    opened_ = true;
    target.opened();
  });
  publish();
  publishStateUsage();
  publishBacklog();
  if (operator_->hasItsRules()) endBroadcast();
  if (component_->tickInterval) nextTick_ = plus(now(), *component_->tickInterval);
}

void Step::close() noexcept {
  const BusyTimeTracker::TimeScope busy = busyScope();
  try {
    if (opened_) operator_->close();
  } catch (...) {
    host_->fail(context_, std::current_exception());
  }
}

void Step::process(Batch& batch, std::size_t input) {
  if (holdsInput_ && input == 0) return heldInput_.emplace_back(batch.type()).swap(batch);
  const bool hasRecords = batch.size() > 0;  // NOLINT(*-container-size-empty): it may have marks
  if (checkpointHold_ && (hasRecords || !checkpointHold_->empty()))
    return checkpointHold_->add(batch);
  deliver(batch, input);
  if (input == 1 && !counters_->broadcastRead && operator_->hasItsRules()) endBroadcast();
}

void Step::deliver(Batch& batch, std::size_t input) {
  add(counters_->in, batch.size());
  // After a resume, a task that had ended can get more records. A batch with only watermarks does
  // not count.
  if (batch.size() > 0) finished_ = false;  // NOLINT(*-container-size-empty)
  if (!batch.marks.empty()) {
    watermark_ = std::max(watermark_, batch.marks.back().watermark);
    publish();
  }
  if (samplesInput_) sample(batch);
  run([&](Operator& bolt) {
    timeOrder_ ? timeOrder_->process(batch, input) : bolt.process(batch, input);
    store_.trim();
  });
  publishBacklog();
}

void Step::endBroadcast() {
  holdsInput_ = false;
  for (; !heldInput_.empty(); heldInput_.pop_front()) {
    if (!heldInput_.front().empty()) deliver(heldInput_.front(), 0);
  }
  counters_->broadcastRead = true;
}

void Step::receive(const Control& message) {
  using enum Control::Kind;
  // Otherwise the downstream watermark would advance past the records that are held.
  if (holdsInput_ && (message.kind == Idle || message.kind == Active)) return;
  // Records that are still on their way must not be taken for silence.
  if (message.kind == CaughtUp && (holdsInput_ || callLoad() != CallLoad::None)) return;
  if (message.kind == ClockMoved) {
    simulatedNow_ = message.time;
    tick();
  }
  if (checkpointHold_) controlHold(*checkpointHold_, message);
  if (message.kind == End && endIsHeld_) return;
  run([&](Operator& target) {
    message.kind == End ? finish() : target.control(message);
    target.flush();
    if (component_->assignsTime && (message.kind == Idle || message.kind == Active)) return;
    for (Outlet* outlet : outlets_) outlet->announce(message);
  });
  publishBacklog();
}

void Step::controlHold(CheckpointHold& hold, const Control& message) {
  if (message.kind == Control::Kind::End) endIsHeld_ = !hold.empty();
  const bool heldAny = !hold.empty();
  hold.control(message, host_->now(), [this](Batch& batch) { deliver(batch, 0); });
  if (!heldAny || !hold.empty()) return;
  run([&](Operator& sink) {
    if (std::exchange(endIsHeld_, false)) finish();
    // A sink makes sure at a barrier that its records have left, and no other barrier will come.
    if (message.last)
      sink.control({.kind = Control::Kind::Barrier, .id = message.id, .last = true});
  });
}

void Step::finish() {
  for (Outlet* outlet : outlets_) outlet->expectEnd();
  if (finished_) return;
  store_.stopLogging();
  if (timeOrder_) timeOrder_->finish();
  for (Outlet* outlet : outlets_) outlet->stampLatest();
  operator_->finish();
  store_.discard();
  finished_ = true;
  publish();
  publishStateUsage();
}

void Step::flush(Flush what) {
  run([&](Operator& target) {
    target.flush();
    for (const auto& output : outputs_) output->flush(what);
    if (counters_->holdsWatermark.load(std::memory_order_relaxed)) publish();
    if (component_->recovery.state.hasRows()) publishStateUsage();
    publishBacklog();
    if (component_->assignsTime) {
      counters_->slowestSplit.store(target.slowestSplit(), std::memory_order_relaxed);
    }
  });
}

void Step::sample(const Batch& batch) const {
  std::atomic<std::int64_t>& remaining = stepCounters_.sampleQuota->records;
  for (std::size_t row = 0; remaining.load(std::memory_order_relaxed) > 0; ++row) {
    if (row == batch.size() || batch.type().print == nullptr || remaining-- <= 0) return;
    std::string text;
    try {
      batch.type().print(batch.record(row), text);
    } catch (...) {  // a tap must not fail the job
      text = "cannot print this record: " + describeCurrentException();
    }
    host_->reportSample(sampledAs_, text);
    if (stepCounters_.sampleQuota->bytes.fetch_sub(std::ssize(text)) <= std::ssize(text))
      remaining = 0;
  }
}

void Step::publish() const {
  const Timestamp watermark = component_->assignsTime ? outlets_.front()->watermark() : watermark_;
  const Timestamp hold = outlets_.empty() ? Timestamp::max() : outlets_.front()->watermarkHold();
  counters_->watermark.store(std::min(watermark, hold), std::memory_order_relaxed);
  counters_->holdsWatermark.store(hold < watermark, std::memory_order_relaxed);
  counters_->idleOrEnded.store(idle_ || finished_, std::memory_order_relaxed);
}

void Step::publishStateUsage() const {
  const StateUsage usage = store_.usage();
  counters_->stateKeys.store(usage.keys, std::memory_order_relaxed);
  counters_->stateMemoryBytes.store(usage.memory, std::memory_order_relaxed);
  counters_->stateDiskBytes.store(usage.disk, std::memory_order_relaxed);
}

void Step::publishBacklog() const {
  if (component_->inputs.isAsync) counters_->hasBacklog = callLoad() == CallLoad::Backlog;
}

std::optional<Timestamp> Step::realDeadline() const {
  const std::optional<Timestamp> request =
      checkpointHold_ ? checkpointHold_->pacer.deadline() : std::nullopt;
  if (simulated_ || finished_) return request;
  return earlierOf(request, earlierOf(operator_->deadline(), nextTick_));
}

void Step::tick() {
  if (checkpointHold_ &&
      checkpointHold_->pacer.deadline().value_or(Timestamp::max()) <= host_->now())
    checkpointHold_->pacer.request();
  const Timestamp time = now();
  run([&](Operator& bolt) {
    for (Outlet* outlet : outlets_) outlet->stampLatest();
    if (nextTick_ && *nextTick_ <= time && component_->tickInterval) {
      // Ticks stay on their original schedule. Ticks that a busy task has missed are skipped.
      const Duration interval = *component_->tickInterval;
      nextTick_ = plus(time, interval - ((time - *nextTick_) % interval));
      bolt.tick();
    }
    if (bolt.deadline().value_or(Timestamp::max()) <= time) bolt.wake(time);
    store_.trim();
  });
}

std::optional<Timestamp> Step::ownWatermark() const {
  if (!component_->assignsTime || !component_->features.times || idle_) return std::nullopt;
  return outlets_.front()->watermark();
}

Timestamp Step::now() const { return simulated_ ? simulatedNow_ : host_->now(); }

Duration Step::waited() const {
  return simulated_ ? simulatedNow_.time_since_epoch() : host_->waited();
}

Timestamp Step::latestSendTime() const {
  return simulated_ ? Timestamp::min() : host_->latestSendTime();
}

PendingState Step::save() {
  PendingState pending;
  TaskState& state = pending.state;
  state.finished = finished_;
  // An operator that has ended has emitted all its state. A spout or a sink must still save its
  // position.
  const bool emittedAll = finished_ && !component_->isSpout() && !component_->isSink();
  if (emittedAll || !component_->stateful()) return pending;
  state.watermark = component_->assignsTime ? outlets_.front()->watermark() : watermark_;
  run([&](const Operator& target) {
    if (timeOrder_) timeOrder_->saveBroadcast(state);
    if (holdsInput_) {
      const HeldRecords::Put put = heldForBroadcast(component_->inputs).saver(state);
      for (const Batch& batch : heldInput_) {
        for (std::size_t row = 0; row < batch.size(); ++row) put(batch, row, 0);
      }
    }
    target.save(state);
    for (const TableSpec& table : component_->recovery.state.tables) {
      if (!table.rowsOf.empty()) state.add(table);
    }
    pending.keyed = store_.snapshot();
  });
  return pending;
}

}  // namespace osprey::detail
