// Reads one task's partitions. They are assigned by number, so the consumer joins no
// group, and no rebalance can move a partition between two checkpoints.
#pragma once

#include "offset_committer.hpp"
#include "partition_discoverer.hpp"
#include "record_decoder.hpp"
#include "topic_verifier.hpp"

namespace osprey::detail {

/// Implements the calls of the spout. Only the task's thread may call it.
class TopicReader {
 public:
  /// Continues from `position` and keeps it up to date. The arguments must outlive the reader.
  TopicReader(KafkaSettings settings, std::unique_ptr<RecordDecoder> decoder,
              const TaskContext& task, TopicPosition& position);
  TopicReader(const TopicReader&) = delete;
  TopicReader& operator=(const TopicReader&) = delete;
  ~TopicReader();

  void skipToPresent();
  Poll next(RecordOutput& output);
  [[nodiscard]] int waitOn() const { return wakeup_.descriptor(); }
  /// The task has read all that its partitions had at this time, as their leaders have confirmed.
  std::chrono::steady_clock::time_point caughtUpAt();
  void acknowledge(const TopicPosition& stored);
  void finish();

 private:
  /// A partition that has not reached its end offset.
  struct OpenPartition {
    PartitionPosition* position;
    /// For a bad record.
    std::string name;
  };

  void open(RecordOutput& output, const Offsets& partitions);
  void closeIfEnded(RecordOutput& output, PartitionId partition);
  [[nodiscard]] bool hasEnded() const { return open_.empty() && client_.settings().stopsAtEnd; }
  void applyDiscovery(RecordOutput& output);
  void closeDeleted(RecordOutput& output, const PartitionCounts& counts);
  /// Fetches the partition from its position, which has been reset.
  void reopen(RecordOutput& output, PartitionId partition);
  void restartReplaced(RecordOutput& output);
  /// Fills `fetched_` if it is empty, and returns whether it has messages.
  bool fetch();
  bool hasMessagesToEmit(RecordOutput& output);
  void handleMessage(RecordOutput& output, const rd_kafka_message_t& message);
  void handleEvent(RecordOutput& output, const rd_kafka_message_t& event,
                   std::optional<PartitionId> id);

  const TaskContext* task_;
  TopicPosition* position_;
  KafkaSettings settings_;
  std::unique_ptr<RecordDecoder> decoder_;
  Event wakeup_;
  Event closed_;
  KafkaClient client_;
  KafkaPtr<rd_kafka_queue_t> queue_;
  OffsetCommitter group_;
  std::vector<KafkaPtr<rd_kafka_message_t>> fetched_;
  std::map<PartitionId, OpenPartition> open_;
  Offsets refreshedEnds_;
  std::optional<PartitionDiscoverer::EndOffsets> ends_;  // which the task has not reached yet
  std::chrono::steady_clock::time_point caughtUpAt_{};
  // The first call of `next` creates these two.
  std::unique_ptr<TopicVerifier> verifier_;
  std::unique_ptr<PartitionDiscoverer> discoverer_;
};

}  // namespace osprey::detail
