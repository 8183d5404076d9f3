#include "fingerprint_reader.hpp"

#include "topic_config.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

/// These errors are temporary: librdkafka resumes fetching when the partition is back.
bool meansMissing(rd_kafka_resp_err_t status) {
  return status == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
         status == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
         status == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
}

/// Returns the first offset in each partition whose timestamp is at least `later` milliseconds
/// after the fingerprint's. It does not retry, and leaves out the partitions that do not answer.
Offsets firstOffsetsFrom(const KafkaClient& client, const Fingerprints& fingerprints,
                         std::int64_t later) {
  Offsets times;
  for (const auto& [partition, fingerprint] : fingerprints) {
    if (fingerprint.time >= 0) times[partition] = fingerprint.time + later;
  }
  Offsets found;
  const auto list = client.ids().listOf(times);
  if (times.empty() ||
      rd_kafka_offsets_for_times(client.handle(), list.get(), inMilliseconds(1s)) !=
          RD_KAFKA_RESP_ERR_NO_ERROR) {
    return found;
  }
  for (const rd_kafka_topic_partition_t& entry : entriesOf(*list)) {
    if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR) continue;
    found[client.ids().idOf(entry)] =
        entry.offset < 0 ? std::numeric_limits<std::int64_t>::max() : entry.offset;
  }
  return found;
}

/// librdkafka's thread for a broker sleeps for a second if it last found the consumer's queue full.
/// Any request wakes it.
void wakeFetchers(const KafkaClient& client, Offsets partitions) {
  for (auto& [partition, offset] : partitions) offset = RD_KAFKA_OFFSET_END;
  rd_kafka_offsets_for_times(client.handle(), client.ids().listOf(partitions).get(),
                             inMilliseconds(500ms));
}

}  // namespace

FingerprintReader::FingerprintReader(const KafkaSettings& settings, std::function<bool()> givesUp)
    : client_{settings,
              KafkaRole::Consumer,
              std::move(givesUp),
              // The reader needs only one message, so it fetches as little as it can.
              {{"queued.min.messages", "1"},
               {"fetch.message.max.bytes", "1024"},
               {"fetch.min.bytes", "1"},
               {"fetch.wait.max.ms", "10"}}},
      queue_{rd_kafka_queue_get_consumer(client_.handle())} {}

std::map<PartitionId, std::optional<MessageFingerprint>> FingerprintReader::read(
    Offsets offsets, std::optional<Duration> timeout) {
  std::map<PartitionId, std::optional<MessageFingerprint>> found;
  if (offsets.empty()) return found;
  const auto takeOne = [&](Duration wait) {
    const KafkaPtr<rd_kafka_message_t> first{
        rd_kafka_consume_queue(queue_.get(), inMilliseconds(wait))};
    if (!first || meansMissing(first->err)) return false;
    const std::optional<PartitionId> partition = client_.ids().idOf(*first);
    if (!partition || offsets.erase(*partition) == 0) return true;
    client_.unassign(*partition);
    std::optional<MessageFingerprint>& fingerprint = found[*partition];
    if (first->err == RD_KAFKA_RESP_ERR_NO_ERROR) fingerprint = fingerprintOf(*first);
    return true;
  };
  client_.assign(offsets);
  if (!timeout) {
    client_.retryPolicy().retry([&](Duration wait) {
      while (!offsets.empty()) {
        if (!takeOne(wait)) throw Outage{client_.explain("a partition gives no message")};
      }
    });
    return found;
  }
  const auto deadline = std::chrono::steady_clock::now() + *timeout;
  while (!offsets.empty() && std::chrono::steady_clock::now() < deadline &&
         !client_.retryPolicy().givesUp()) {
    if (!takeOne(20ms)) wakeFetchers(client_, offsets);
  }
  for (const auto& [partition, offset] : offsets) client_.unassign(partition);
  return found;
}

std::map<PartitionId, bool> FingerprintReader::findReplaced(const Fingerprints& fingerprints,
                                                            std::optional<Duration> timeout) {
  Offsets offsets;
  for (const auto& [partition, fingerprint] : fingerprints) offsets[partition] = fingerprint.offset;
  std::map<PartitionId, bool> replaced;
  for (const auto& [partition, found] : read(offsets, timeout)) {
    const MessageFingerprint& known = fingerprints.at(partition);
    replaced[partition] =
        found && (found->offset == known.offset ? found->time != known.time
                                                : !mayHaveRemoved(partition, known.offset));
  }
  return replaced;
}

bool FingerprintReader::mayHaveRemoved(PartitionId partition, std::int64_t offset) {
  return client_.offsetsAt({{partition, RD_KAFKA_OFFSET_BEGINNING}}).at(partition) > offset ||
         topicConfig(client_, client_.ids().partitionOf(partition).topic, "cleanup.policy") !=
             "delete";
}

Fingerprints FingerprintReader::unconfirmedByTime(Fingerprints fingerprints) {
  rd_kafka_poll(client_.handle(), 0);  // or librdkafka's error reports would pile up
  const Offsets first = firstOffsetsFrom(client_, fingerprints, 0);
  if (first.empty()) return fingerprints;
  const Offsets beyond = firstOffsetsFrom(client_, fingerprints, 1);
  // A fingerprint is confirmed if the greatest timestamp up to its offset equals its own, to the
  // millisecond.
  std::erase_if(fingerprints, [&](const auto& entry) {
    const auto& [partition, fingerprint] = entry;
    return first.contains(partition) && beyond.contains(partition) &&
           first.at(partition) <= fingerprint.offset && fingerprint.offset < beyond.at(partition);
  });
  return fingerprints;
}

}  // namespace osprey::detail
