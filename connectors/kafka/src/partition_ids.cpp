#include "partition_ids.hpp"

#include <fmt/format.h>

#include <osprey/core/bytes.hpp>

namespace osprey::detail {

PartitionId PartitionIds::idOf(std::string_view topic, std::int32_t number) {
  if (topic == firstTopic_) return number;
  const PartitionId first = (PartitionId{1} << 62U) | (hashBytes(topic) >> 3U);
  const std::scoped_lock lock{mutex_};
  topics_.try_emplace(first, topic);
  return first + number;
}

std::optional<PartitionId> PartitionIds::idOf(const rd_kafka_message_t& message) {
  if (message.rkt == nullptr || message.partition < 0) return std::nullopt;
  return idOf(rd_kafka_topic_name(message.rkt), message.partition);
}

TopicPartition PartitionIds::partitionOf(PartitionId id) const {
  const std::scoped_lock lock{mutex_};
  const auto& [first, topic] = *std::prev(topics_.upper_bound(id));
  return {topic, static_cast<std::int32_t>(id - first)};
}

std::string PartitionIds::describe(PartitionId id) const {
  const auto [topic, number] = partitionOf(id);
  return fmt::format("partition {} of '{}'", number, topic);
}

KafkaPtr<rd_kafka_topic_partition_list_t> PartitionIds::listOf(const Offsets& offsets) const {
  KafkaPtr<rd_kafka_topic_partition_list_t> list{rd_kafka_topic_partition_list_new(0)};
  for (const auto& [id, offset] : offsets) {
    const auto [topic, number] = partitionOf(id);
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), number)->offset = offset;
  }
  return list;
}

}  // namespace osprey::detail
