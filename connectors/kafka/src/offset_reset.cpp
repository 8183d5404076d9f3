#include "offset_reset.hpp"

#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>

namespace osprey::detail {
namespace {

std::int64_t boundOf(KafkaClient& client, PartitionId partition, std::int64_t which) {
  return client.offsetsAt({{partition, which}}).at(partition);
}

void acceptLoss(const KafkaSettings& settings, const std::string& loss, std::int64_t next) {
  if (settings.offsetReset == OffsetReset::Error) {
    throw Error{fmt::format(
        "{}. To go on with what it holds, give -D {}.consumer.auto.offset.reset=earliest", loss,
        settings.section)};
  }
  logWarning(
      fmt::format("{}. The job goes on at offset {}, as auto.offset.reset allows", loss, next));
}

}  // namespace

void resetReplaced(KafkaClient& client, PartitionId partition, PartitionPosition& at) {
  const std::int64_t first = boundOf(client, partition, RD_KAFKA_OFFSET_BEGINNING);
  acceptLoss(
      client.settings(),
      fmt::format("{} no longer has the message that the job last read, but "
                  "another at its offset: the topic has been made anew, or is another cluster's",
                  client.ids().describe(partition)),
      first);
  at = {first,
        at.end ? std::optional{boundOf(client, partition, RD_KAFKA_OFFSET_END)} : std::nullopt};
}

void resetOutOfRange(KafkaClient& client, PartitionId partition, PartitionPosition& at) {
  const KafkaSettings& settings = client.settings();
  const std::int64_t first = boundOf(client, partition, RD_KAFKA_OFFSET_BEGINNING);
  const std::int64_t end = boundOf(client, partition, RD_KAFKA_OFFSET_END);
  const std::string gap =
      at.next < first ? fmt::format("offsets {} to {} have been deleted unread", at.next, first - 1)
      : at.next > end
          ? fmt::format("it ends at {}, so it has been cut short or made anew", end)
          : "it was shorter than that for a while, so it has been cut short or made anew";
  const std::int64_t next = settings.offsetReset == OffsetReset::Latest ? end : first;
  acceptLoss(settings,
             fmt::format("cannot read {} from offset {}: {}", client.ids().describe(partition),
                         at.next, gap),
             next);
  at = {next, at.end ? std::optional{std::min(*at.end, end)} : std::nullopt};
}

void resetEnd(KafkaClient& client, PartitionId partition, PartitionPosition& at) {
  const std::int64_t end = boundOf(client, partition, RD_KAFKA_OFFSET_END);
  if (!at.end || end >= *at.end) return;
  acceptLoss(client.settings(),
             fmt::format("cannot read {} up to offset {}: it ends at {}, so it has "
                         "been cut short or made anew",
                         client.ids().describe(partition), *at.end, end),
             at.next);
  at.end = end;
}

void acceptDeletion(const KafkaClient& client, PartitionId partition, const PartitionPosition& at,
                    std::int64_t end) {
  if (at.next >= end) return;
  acceptLoss(client.settings(),
             fmt::format("cannot read {} from offset {} to {}: the topic has been deleted",
                         client.ids().describe(partition), at.next, end - 1),
             end);
}

void checkPartitionCounts(const KafkaClient& client, const TopicPosition& position,
                          const PartitionCounts& counts) {
  for (const auto& [partition, at] : position.partitions) {
    const auto [topic, number] = client.ids().partitionOf(partition);
    if (!counts.contains(topic) || number < counts.at(topic)) continue;
    throw Error{
        fmt::format("the job has read {}, which now has only {}: the topic has been made anew",
                    client.ids().describe(partition), counts.at(topic))};
  }
}

}  // namespace osprey::detail
