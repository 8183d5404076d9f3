#include "initial_position.hpp"

#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>

#include "fingerprint_reader.hpp"
#include "offset_reset.hpp"
#include "partition_discoverer.hpp"

namespace osprey::detail {
namespace {

Offsets eachAt(Offsets partitions, std::int64_t time) {
  for (auto& [partition, offset] : partitions) offset = time;
  return partitions;
}

/// `ends` must have been fetched before this call, so that a message which arrived since is not
/// skipped.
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

/// Resets the partitions that have been replaced, since their old offsets would skip messages.
/// Throws `Error` unless the user accepts a reset.
void restartReplaced(TopicPosition& position, KafkaClient& client, const TaskContext& task) {
  std::optional<FingerprintReader> reader;
  const auto check = [&](const Fingerprints& fingerprints) {
    if (fingerprints.empty()) return;
    if (!reader) reader.emplace(client.settings(), [&task] { return task.jobFailed(); });
    for (const auto& [partition, replaced] : reader->findReplaced(fingerprints, std::nullopt)) {
      if (replaced) resetReplaced(client, partition, position.partitions[partition]);
    }
  };
  Fingerprints last;
  for (const auto& [split, at] : position.partitions) {
    if (at.last) last[split] = *at.last;
  }
  check(last);
  // The last message may itself have come from a topic that was re-created.
  Fingerprints verified;
  for (const auto& [split, at] : position.partitions) {
    if (at.verified && at.verified != at.last) verified[split] = *at.verified;
  }
  check(verified);
  for (auto& [split, at] : position.partitions) {
    if (at.last) at.verified = at.last;
  }
}

/// A partition that starts after its first message needs a fingerprint before it has emitted
/// anything, so this fetches one.
void addFingerprints(TopicPosition& position, KafkaClient& client, const TaskContext& task) {
  Offsets missing;
  for (const auto& [split, at] : position.partitions) {
    if (!at.verified && at.next > 0) missing[split] = RD_KAFKA_OFFSET_BEGINNING;
  }
  Offsets before;
  for (const auto& [partition, first] : client.offsetsAt(missing)) {
    // The offset just before `next` may be a transaction's control record.
    const std::int64_t next = position.partitions[partition].next;
    if (next > first) before[partition] = std::max(first, next - 2);
  }
  if (before.empty()) return;
  FingerprintReader reader{client.settings(), [&task] { return task.jobFailed(); }};
  for (const auto& [partition, found] : reader.read(before, std::chrono::seconds{3}))
    position.partitions[partition].verified = found;
}

}  // namespace

void initializePosition(TopicPosition& position, KafkaClient& client, const TaskContext& task) {
  const KafkaSettings& settings = client.settings();
  const PartitionCounts counts = client.partitionCounts();
  for (const std::string& topic : position.topics) client.ids().idOf(topic, 0);
  for (const auto& [topic, count] : counts) position.topics.insert(topic);
  retireMissing(position, client, counts);
  checkPartitionCounts(client, position, counts);
  const bool endsKept = std::exchange(position.bounded, settings.stopsAtEnd);
  restartReplaced(position, client, task);
  const Offsets ends = client.offsetsAt(ownedPartitions(client, task, counts, RD_KAFKA_OFFSET_END));
  restoreRetired(position, client, task, ends);
  Offsets missing = ends;
  std::erase_if(missing,
                [&](const auto& entry) { return position.partitions.contains(entry.first); });
  // A partition that was added while the job was down is read from its start.
  const auto start =
      std::exchange(position.hasStarted, true) ? KafkaStart::Earliest : settings.start;
  for (const auto& [partition, offset] : firstOffsets(client, start, missing)) {
    position.partitions[partition] = {offset, endsKept ? std::optional{offset} : std::nullopt};
  }
  for (const auto& [partition, end] : ends) {
    std::optional<std::int64_t>& stop = position.partitions[partition].end;
    stop = settings.stopsAtEnd ? std::optional{stop.value_or(end)} : std::nullopt;
  }
  addFingerprints(position, client, task);
}

std::vector<PartitionId> retireMissing(TopicPosition& position, const KafkaClient& client,
                                       const PartitionCounts& counts) {
  std::vector<PartitionId> missing;
  std::set<std::string> topics;
  for (const auto& [partition, at] : position.partitions) {
    const std::string topic = client.ids().partitionOf(partition).topic;
    if (counts.contains(topic)) continue;
    missing.push_back(partition);
    topics.insert(topic);
  }
  for (const PartitionId partition : missing)
    position.retired.insert(position.partitions.extract(partition));
  for (const std::string& topic : topics)
    logWarning(fmt::format("the topic '{}' is gone, or is no longer among those to read", topic));
  return missing;
}

void restoreRetired(TopicPosition& position, KafkaClient& client, const TaskContext& task,
                    const Offsets& ends) {
  Fingerprints fingerprints;
  for (const auto& [partition, end] : ends) {
    auto retired = position.retired.extract(partition);
    if (retired.empty() || retired.mapped().next > end) continue;
    if (retired.mapped().verified) fingerprints[partition] = *retired.mapped().verified;
    position.partitions.insert(std::move(retired));
  }
  if (fingerprints.empty()) return;
  FingerprintReader reader{client.settings(), [&task] { return task.jobFailed(); }};
  for (const auto& [partition, replaced] : reader.findReplaced(fingerprints, std::nullopt)) {
    if (replaced) position.partitions.erase(partition);
  }
}

Offsets nextOffsets(const TopicPosition& position) {
  Offsets offsets;
  for (const auto& [partition, at] : position.partitions) offsets[partition] = at.next;
  return offsets;
}

}  // namespace osprey::detail
