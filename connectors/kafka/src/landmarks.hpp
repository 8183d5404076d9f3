// Tells whether a topic is still the one that a job has read. librdkafka does not give a topic's
// id, so the job remembers the time of the last message that it took from each partition.
#pragma once

#include <osprey/kafka/read_kafka.hpp>

#include "client.hpp"

namespace osprey::detail {

inline Landmark landmarkOf(const rd_kafka_message_t& message) {
  return {message.offset, rd_kafka_message_timestamp(&message, nullptr)};
}

/// The partitions that have another message in their landmark's place. Having none proves nothing,
/// since retention and compaction remove messages.
std::vector<std::int32_t> replacedPartitions(const TopicPosition& position,
                                             const KafkaSettings& settings,
                                             const TaskContext& task);

}  // namespace osprey::detail
