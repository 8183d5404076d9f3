// Resets a source's position when a partition no longer matches it. Each reset throws `Error`, with
// the partition and the cause, unless `auto.offset.reset` accepts the loss.
#pragma once

#include <osprey/kafka/read_kafka.hpp>

#include "kafka_client.hpp"

namespace osprey::detail {

/// Moves to the start of a partition that now has other messages at the offsets that were read.
void resetReplaced(KafkaClient& client, PartitionId partition, PartitionPosition& at);

/// Moves to the start or the end of a partition whose broker has refused the offset `at.next`.
void resetOutOfRange(KafkaClient& client, PartitionId partition, PartitionPosition& at);

/// Call it when the consumer reaches the partition's end before `at.end`. It lowers `at.end` if the
/// partition's leader confirms the earlier end.
void resetEnd(KafkaClient& client, PartitionId partition, PartitionPosition& at);

/// Call it when a topic that matched the pattern is gone. `end` is the partition's last known end.
void acceptDeletion(const KafkaClient& client, PartitionId partition, const PartitionPosition& at,
                    std::int64_t end);

/// Throws `Error` if the job has a position in a partition that its topic no longer has.
void checkPartitionCounts(const KafkaClient& client, const TopicPosition& position,
                          const PartitionCounts& counts);

}  // namespace osprey::detail
