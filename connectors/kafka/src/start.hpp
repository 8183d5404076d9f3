// Settles where a task starts and stops in each of its partitions.
#pragma once

#include <osprey/kafka/read_kafka.hpp>

#include "client.hpp"

namespace osprey::detail {

/// Keeps the offsets that `position` has from a checkpoint, and adds the partitions that it lacks.
void settleStart(TopicPosition& position, KafkaClient& client, const TaskContext& task);

/// The offset of the next message in each partition.
Offsets nextOffsets(const TopicPosition& position);

/// Says how the offset, which the broker has refused, lies to what the partition holds.
Error outOfRange(KafkaClient& client, std::int32_t partition, std::int64_t offset);

}  // namespace osprey::detail
