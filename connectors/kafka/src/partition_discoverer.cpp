#include "partition_discoverer.hpp"

#include <osprey/detail/core/log_context.hpp>

namespace osprey::detail {

Offsets ownedPartitions(const KafkaClient& client, const TaskContext& task,
                        const PartitionCounts& counts, std::int64_t offset) {
  Offsets owned;
  for (const auto& [topic, count] : counts) {
    for (std::int32_t number = 0; number < count; ++number) {
      if (const PartitionId id = client.ids().idOf(topic, number); task.owns(id))
        owned[id] = offset;
    }
  }
  return owned;
}

PartitionDiscoverer::PartitionDiscoverer(KafkaClient& client, const TaskContext& task,
                                         const Event& wakeup, const Event& closed)
    : client_{&client},
      task_{&task},
      maxMessages_{static_cast<double>(client.number("queued.min.messages"))},
      maxBytes_{1000 * static_cast<double>(client.number("queued.max.messages.kbytes"))},
      thread_{startThread([this, &wakeup, &closed] {
        try {
          run(closed, wakeup);
        } catch (...) {
          failure_ = std::current_exception();
          failed_ = true;
          wakeup.set();
        }
      })} {}

void PartitionDiscoverer::run(const Event& closed, const Event& wakeup) {
  using Steady = std::chrono::steady_clock;
  const Duration interval = client_->settings().discovery;
  const bool reportsEnds = dataflowOf(*task_).silenceIsWatched;
  const Duration longestWait = reportsEnds ? std::chrono::milliseconds{100} : interval;
  std::optional<PartitionCounts> counts;
  for (Steady::time_point due = Steady::now() + interval;;) {
    waitReadable({closed.descriptor(), wakeRequested_.descriptor()},
                 std::min(due - Steady::now(), longestWait));
    if (closed.isSet()) return;
    wakeRequested_.reset();
    const bool refreshDue = Steady::now() >= due;
    client_->poll();
    if (refreshDue || !counts) counts = client_->partitionCounts();
    // Any broker can give the counts. Asking for the end offsets also tests each partition's
    // leader.
    EndOffsets ends{Steady::now(), ownedPartitions(*client_, *task_, *counts, RD_KAFKA_OFFSET_END)};
    try {
      ends.offsets = client_->offsetsAt(ends.offsets);
    } catch (const MissingTopic&) {
      if (!client_->settings().matchesPattern) throw;
      due = Steady::now();
      continue;
    }
    const std::scoped_lock lock{mutex_};
    if (refreshDue) refresh_ = {*counts, ends.offsets};
    if (reportsEnds) {
      ends_ = std::move(ends);
      wakeup.set();
    }
    if (!refreshDue) continue;
    due = Steady::now() + interval;
    refreshed_ = true;
    wakeup.set();
  }
}

std::optional<PartitionDiscoverer::EndOffsets> PartitionDiscoverer::takeEndOffsets() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(ends_, std::nullopt);
}

void PartitionDiscoverer::noteTaken(std::size_t messages, std::size_t bytes) {
  taken_ += std::max(static_cast<double>(messages) / maxMessages_,
                     static_cast<double>(bytes) / maxBytes_);
  if (taken_ < 0.25) return;
  taken_ = 0;
  wakeRequested_.set();
}

std::optional<PartitionDiscoverer::Refresh> PartitionDiscoverer::takeRefresh() {
  if (failed_) std::rethrow_exception(failure_);
  if (!refreshed_) return std::nullopt;
  const std::scoped_lock lock{mutex_};
  refreshed_ = false;
  return std::exchange(refresh_, std::nullopt);
}

}  // namespace osprey::detail
