#include "start.hpp"

#include <fmt/format.h>

#include "landmarks.hpp"
#include "scout.hpp"

namespace osprey::detail {
namespace {

Offsets eachAt(Offsets partitions, std::int64_t time) {
  for (auto& [partition, offset] : partitions) offset = time;
  return partitions;
}

/// `ends` was asked for first, so a message that has come since is not passed over.
Offsets firstOffsets(KafkaClient& client, std::variant<KafkaStart, Timestamp> start,
                     const Offsets& ends) {
  Offsets found;
  if (const Timestamp* time = std::get_if<Timestamp>(&start)) {
    const auto since = std::chrono::ceil<std::chrono::milliseconds>(time->time_since_epoch());
    found = client.offsetsAt(eachAt(ends, std::max<std::int64_t>(since.count(), 0)));
    std::erase_if(found, [](const auto& entry) { return entry.second < 0; });
  } else if (const KafkaStart where = std::get<KafkaStart>(start); where != KafkaStart::Latest) {
    if (where == KafkaStart::Committed) found = client.committed(ends);
    found.merge(client.offsetsAt(eachAt(ends, RD_KAFKA_OFFSET_BEGINNING)));
  }
  found.insert(ends.begin(), ends.end());
  return found;
}

std::string howToGoOn(const KafkaSettings& settings) {
  return fmt::format("To go on with what it holds, give -D {}.consumer.auto.offset.reset=earliest",
                     settings.section);
}

/// Their old offsets would pass over messages. Throws `Error` unless the user accepts a reset.
void restartReplaced(TopicPosition& position, KafkaClient& client, const TaskContext& task) {
  const KafkaSettings& settings = client.settings();
  for (const std::int32_t partition : replacedPartitions(position, settings, task)) {
    if (client.property("auto.offset.reset") == "error") {
      throw Error{
          fmt::format("partition {} of '{}' no longer has the message that the job last read, but "
                      "another at its "
                      "offset: the topic has been made anew, or is another cluster's. {}",
                      partition, settings.topic, howToGoOn(settings))};
    }
    position.partitions[partition] = {
        client.offsetsAt({{partition, RD_KAFKA_OFFSET_BEGINNING}}).at(partition)};
  }
}

}  // namespace

void settleStart(TopicPosition& position, KafkaClient& client, const TaskContext& task) {
  const KafkaSettings& settings = client.settings();
  const std::int32_t count = client.partitionCount();
  if (!position.partitions.empty() &&
      std::cmp_greater_equal(position.partitions.rbegin()->first, count)) {
    throw Error{
        fmt::format("the job has read partition {} of '{}', which now has only {}: the topic has "
                    "been made anew",
                    position.partitions.rbegin()->first, settings.topic, count)};
  }
  const bool endsKept = std::exchange(position.bounded, settings.stopsAtEnd);
  restartReplaced(position, client, task);
  const Offsets ends = client.offsetsAt(shareOfPartitions(task, count, RD_KAFKA_OFFSET_END));
  Offsets lacking = ends;
  std::erase_if(lacking,
                [&](const auto& entry) { return position.partitions.contains(entry.first); });
  // All that is in a partition which was added while the job was down is new to the job.
  const auto start = position.topic.empty() ? settings.start : KafkaStart::Earliest;
  for (const auto& [partition, offset] : firstOffsets(client, start, lacking)) {
    position.partitions[partition] = {offset, endsKept ? std::optional{offset} : std::nullopt};
  }
  for (const auto& [partition, end] : ends) {
    std::optional<std::int64_t>& stop = position.partitions[partition].end;
    stop = settings.stopsAtEnd ? std::optional{stop.value_or(end)} : std::nullopt;
  }
  position.topic = settings.topic;
}

Offsets nextOffsets(const TopicPosition& position) {
  Offsets offsets;
  for (const auto& [partition, at] : position.partitions)
    offsets[static_cast<std::int32_t>(partition)] = at.next;
  return offsets;
}

Error outOfRange(KafkaClient& client, std::int32_t partition, std::int64_t offset) {
  const std::int64_t first =
      client.offsetsAt({{partition, RD_KAFKA_OFFSET_BEGINNING}}).at(partition);
  const std::int64_t end = client.offsetsAt({{partition, RD_KAFKA_OFFSET_END}}).at(partition);
  const std::string gap =
      offset < first ? fmt::format("offsets {} to {} have been deleted unread", offset, first - 1)
                     : fmt::format("it ends at {}, so it has been cut short or made anew", end);
  return Error{fmt::format("cannot read partition {} of '{}' from offset {}: {}. {}", partition,
                           client.settings().topic, offset, gap, howToGoOn(client.settings()))};
}

}  // namespace osprey::detail
