// Checks whether a topic is still the one that a job has read. librdkafka 2.0 does not give a
// topic's id, so the job keeps a fingerprint, the offset and timestamp of a message, for each
// partition.
#pragma once

#include <osprey/kafka/read_kafka.hpp>

#include "kafka_client.hpp"

namespace osprey::detail {

inline MessageFingerprint fingerprintOf(const rd_kafka_message_t& message) {
  return {message.offset, rd_kafka_message_timestamp(&message, nullptr)};
}

/// Maps a partition to its fingerprint.
using Fingerprints = std::map<PartitionId, MessageFingerprint>;

/// Has a client of its own, so that the messages it fetches cannot reach the job. Only one thread
/// at a time may call it.
class FingerprintReader {
 public:
  /// `settings` must outlive it.
  FingerprintReader(const KafkaSettings& settings, std::function<bool()> givesUp);

  /// Returns the fingerprint of the first message at or after each offset, or nothing if there is
  /// no such message. A partition that does not answer within `timeout` is left out. Without
  /// `timeout`, such a partition counts as an outage, and the call throws `Error` at the time-out.
  std::map<PartitionId, std::optional<MessageFingerprint>> read(Offsets offsets,
                                                                std::optional<Duration> timeout);

  /// Returns, for each partition that answers, whether it has been replaced. That is so if the
  /// fingerprint's offset has another message, or a gap that retention and compaction cannot
  /// explain. `timeout` is as for `read`.
  std::map<PartitionId, bool> findReplaced(const Fingerprints& fingerprints,
                                           std::optional<Duration> timeout);

  /// Returns the fingerprints that the brokers' time index does not confirm. It fetches no message.
  /// The index confirms every valid fingerprint of a partition whose timestamps ascend.
  Fingerprints unconfirmedByTime(Fingerprints fingerprints);

 private:
  /// Whether retention or compaction may have removed the message at `offset`.
  bool mayHaveRemoved(PartitionId partition, std::int64_t offset);

  KafkaClient client_;
  KafkaPtr<rd_kafka_queue_t> queue_;
};

}  // namespace osprey::detail
