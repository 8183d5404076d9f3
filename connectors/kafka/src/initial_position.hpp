// Decides where a task starts and stops in each of its partitions.
#pragma once

#include <osprey/kafka/read_kafka.hpp>

#include "kafka_client.hpp"

namespace osprey::detail {

/// Keeps the offsets that `position` has from a checkpoint, and adds the partitions that it lacks.
void initializePosition(TopicPosition& position, KafkaClient& client, const TaskContext& task);

/// Moves the positions in topics that `counts` lacks to `retired`, and returns their partitions.
std::vector<PartitionId> retireMissing(TopicPosition& position, const KafkaClient& client,
                                       const PartitionCounts& counts);

/// Takes up the retired positions in the partitions of `ends` again. A position in a topic that has
/// been made anew is forgotten.
void restoreRetired(TopicPosition& position, KafkaClient& client, const TaskContext& task,
                    const Offsets& ends);

/// The offset of the next message in each partition.
Offsets nextOffsets(const TopicPosition& position);

}  // namespace osprey::detail
