// Refreshes the metadata at intervals, on a thread of its own. It finds new topics and partitions,
// and notices lost brokers, for which librdkafka's consumer would wait for ever.
#pragma once

#include <osprey/core/task_context.hpp>
#include <osprey/detail/core/event.hpp>
#include <thread>

#include "kafka_client.hpp"

namespace osprey::detail {

/// Returns the partitions that the task owns, each mapped to `offset`.
Offsets ownedPartitions(const KafkaClient& client, const TaskContext& task,
                        const PartitionCounts& counts, std::int64_t offset);

/// Only the task's thread may call it.
class PartitionDiscoverer {
 public:
  /// The end of each of the task's partitions, as its leader gave it at `time` or later.
  struct EndOffsets {
    std::chrono::steady_clock::time_point time;
    Offsets offsets;
  };

  struct Refresh {
    PartitionCounts counts;
    /// The end of each of the task's partitions.
    Offsets ends;
  };

  /// Sets `wakeup` after each refresh, and stops when `closed` is set. The arguments must outlive
  /// it.
  PartitionDiscoverer(KafkaClient& client, const TaskContext& task, const Event& wakeup,
                      const Event& closed);

  /// Returns the latest refresh if there has been one since the last call. Rethrows the
  /// exception of a refresh that failed.
  std::optional<Refresh> takeRefresh();

  /// Returns the latest ends, if there are new ones. They are fetched ten times a second, but only
  /// if an `eventTime` acts on the source's silence.
  std::optional<EndOffsets> takeEndOffsets();

  /// Records that the task has taken this much from the consumer's queue.
  ///
  /// Once that queue is full, librdkafka stops fetching, and its broker thread sleeps for a second
  /// even if there is room sooner. Any request wakes that thread. So the discoverer sends a request
  /// each time a quarter of the queue has been taken.
  void noteTaken(std::size_t messages, std::size_t bytes);

 private:
  void run(const Event& closed, const Event& wakeup);

  KafkaClient* client_;
  const TaskContext* task_;
  double maxMessages_;
  double maxBytes_;
  double taken_ = 0;  // as a share of the queue
  Event wakeRequested_;

  std::atomic<bool> refreshed_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::mutex mutex_;  // guards the next two
  std::optional<Refresh> refresh_;
  std::optional<EndOffsets> ends_;
  std::jthread thread_;
};

}  // namespace osprey::detail
