#include "tasks/shared_counters.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace osprey::detail {

static_assert(std::atomic<Timestamp>::is_always_lock_free && MetricCell::is_always_lock_free,
              "a lock would not reach other processes");

namespace {

void setRecords(Counters& live, const Counts& to) {
  live.in = to.in;
  live.rowsLeft = 0;
  live.out = to.out;
  live.dropped = to.dropped;
  live.bad = to.bad;
  live.unread = to.unread;
  live.sideOutput = to.sideOutput;
  live.arrived = to.in + to.queued;
}

}  // namespace

SharedCounters::SharedCounters(const Topology& topology, Descriptor memory)
    : cells_{topology.metricRegistry->cells()},
      stride_{((cells_ * sizeof(MetricCell)) + cacheLine - 1) / cacheLine * cacheLine /
              sizeof(MetricCell)},
      memory_{std::move(memory)} {
  std::size_t count = 0;
  for (const Component& component : topology.components) {
    sampledAs_.push_back(topology.sampledAs(firstSlots_.size()));
    firstSlots_.push_back(std::exchange(count, count + component.parallelism));
  }
  bytes_ = (count + 1) * (sizeof(Slot) + (stride_ * sizeof(MetricCell)));
  const bool own = !memory_;
  if (own) memory_ = Descriptor{memfd_create("osprey-counters", MFD_CLOEXEC)};
  void* start = memory_ && ftruncate(memory_.get(), static_cast<off_t>(bytes_)) == 0
                    ? mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0)
                    : MAP_FAILED;
  if (start == MAP_FAILED) throw Error{"cannot make the job's counters: " + lastError().message()};
  slots_ = {static_cast<Slot*>(start), count};
  if (own) reset({});
}

SharedCounters::~SharedCounters() { munmap(slots_.data(), bytes_); }

StepCounters SharedCounters::stepCounters(std::size_t component, std::size_t task) const {
  return {&counters(component, task), &counters(sampledAs_[component], 0).sampleQuota,
          row(firstSlots_[component] + task).data()};
}

Counts SharedCounters::read(std::size_t component, std::size_t task) const {
  const Counters& live = counters(component, task);
  const std::span<MetricCell> cells = row(firstSlots_[component] + task);
  const std::uint64_t received = live.in;
  const std::uint64_t in = received - std::min<std::uint64_t>(received, live.rowsLeft);
  return {.in = in,
          .out = live.out,
          .dropped = live.dropped,
          .unread = live.unread,
          .sideOutput = live.sideOutput,
          .busy = live.busy.read(),
          .idle = live.idle.read(),
          .blocked = live.blocked.read(),
          .watermark = live.watermark,
          .idleOrEnded = live.idleOrEnded,
          .slowestSplit = live.slowestSplit,
          .stateBytes = live.stateBytes,
          .stateKeys = live.stateKeys,
          .stateMemoryBytes = live.stateMemoryBytes,
          .stateDiskBytes = live.stateDiskBytes,
          .queued = std::max(received, live.arrived.load()) - in,
          .bad = live.bad,
          .interrupted = live.interrupted,
          .holdsWatermark = live.holdsWatermark,
          .broadcastRead = live.broadcastRead,
          .cells = {cells.begin(), cells.end()}};
}

void SharedCounters::reset(std::span<const TaskSnapshot> counts) const {
  for (Slot& slot : slots_) {
    Counters& live = slot.counters;
    if (counts.empty()) setRecords(live, {});
    // A worker that was killed has left a stopwatch running.
    for (Stopwatch* watch : {&live.busy, &live.idle, &live.blocked}) watch->set(watch->read());
    live.interrupted = live.holdsWatermark = live.broadcastRead = false;
    live.slowestSplit = noSplit;
    live.watermark = slot.watermark = Timestamp::min();
  }
  for (const TaskSnapshot& each : counts) {
    Counters& live = counters(each.component, each.task);
    setRecords(live, each.counts);
    live.arrived = each.counts.in;
  }
}

void SharedCounters::mirror(std::span<const TaskSnapshot> counts) const {
  for (const auto& [component, task, state, to] : counts) {
    Counters& live = counters(component, task);
    setRecords(live, to);
    live.busy.set(to.busy);
    live.idle.set(to.idle);
    live.blocked.set(to.blocked);
    live.watermark = to.watermark;
    live.idleOrEnded = to.idleOrEnded;
    live.interrupted = to.interrupted;
    live.holdsWatermark = to.holdsWatermark;
    live.slowestSplit = to.slowestSplit;
    live.stateBytes = to.stateBytes;
    live.stateKeys = to.stateKeys;
    live.stateMemoryBytes = to.stateMemoryBytes;
    live.stateDiskBytes = to.stateDiskBytes;
    std::ranges::copy(to.cells, row(firstSlots_[component] + task).begin());
  }
}

}  // namespace osprey::detail
