// Gives each partition of each topic one number, which is also its split.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "handles.hpp"

namespace osprey::detail {

struct TopicPartition {
  std::string topic;
  std::int32_t number = 0;
};

/// A topic's partitions have consecutive ids, which start at a hash of its name. So all tasks agree
/// on them, whatever topics they have seen. Thread-safe.
class PartitionIds {
 public:
  /// The ids of `firstTopic` start at 0.
  explicit PartitionIds(std::string firstTopic) : firstTopic_{std::move(firstTopic)} {}

  PartitionId idOf(std::string_view topic, std::int32_t number);
  PartitionId idOf(const rd_kafka_topic_partition_t& entry) {
    return idOf(entry.topic, entry.partition);
  }
  /// Returns nothing for an event that is not about one partition.
  std::optional<PartitionId> idOf(const rd_kafka_message_t& message);
  /// `idOf` must have been called for the partition's topic.
  [[nodiscard]] TopicPartition partitionOf(PartitionId id) const;
  /// Such as `partition 3 of 'sales'`.
  [[nodiscard]] std::string describe(PartitionId id) const;
  [[nodiscard]] KafkaPtr<rd_kafka_topic_partition_list_t> listOf(const Offsets& offsets) const;

 private:
  std::string firstTopic_;
  mutable std::mutex mutex_;  // guards `topics_`
  std::map<PartitionId, std::string> topics_{{0, firstTopic_}};
};

}  // namespace osprey::detail
