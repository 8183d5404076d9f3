#include "topic_reader.hpp"

#include <osprey/detail/core/log.hpp>

#include "fingerprint_reader.hpp"
#include "initial_position.hpp"
#include "offset_reset.hpp"

namespace osprey::detail {
namespace {

/// librdkafka retries after every error of a consumer, but these errors would repeat for ever.
bool isPermanent(rd_kafka_resp_err_t status) {
  static constexpr std::array permanent{RD_KAFKA_RESP_ERR__FATAL,
                                        RD_KAFKA_RESP_ERR__BAD_MSG,
                                        RD_KAFKA_RESP_ERR__BAD_COMPRESSION,
                                        RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED,
                                        RD_KAFKA_RESP_ERR_INVALID_MSG,
                                        RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE,
                                        RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
                                        RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE};
  return std::ranges::count(permanent, status) > 0;
}

}  // namespace

TopicReader::TopicReader(KafkaSettings settings, std::unique_ptr<RecordDecoder> decoder,
                         const TaskContext& task, TopicPosition& position)
    : task_{&task},
      position_{&position},
      settings_{std::move(settings)},
      decoder_{std::move(decoder)},
      client_{settings_, KafkaRole::Consumer,
              [this] { return task_->jobFailed() || closed_.isSet(); }},
      queue_{rd_kafka_queue_get_consumer(client_.handle())},
      group_{client_} {
  if (!position.hasStarted) position.topic = settings_.topic;
  settings_.ids = std::make_shared<PartitionIds>(position.topic);
  initializePosition(position, client_, task);
  static constexpr std::uint64_t one = 1;
  rd_kafka_queue_io_event_enable(queue_.get(), wakeup_.descriptor(), &one, sizeof one);
}

TopicReader::~TopicReader() {
  closed_.set();
  rd_kafka_queue_io_event_enable(queue_.get(), -1, nullptr, 0);  // the handle may outlive `wakeup_`
}

void TopicReader::skipToPresent() {
  Offsets ends = nextOffsets(*position_);
  for (auto& [partition, offset] : ends) offset = RD_KAFKA_OFFSET_END;
  for (const auto& [partition, end] : client_.offsetsAt(ends))
    position_->partitions[partition].next = end;
}

Poll TopicReader::next(RecordOutput& output) {
  if (!discoverer_) {
    open(output, nextOffsets(*position_));
    verifier_ = std::make_unique<TopicVerifier>(client_.settings(), *position_, wakeup_, closed_);
    discoverer_ = std::make_unique<PartitionDiscoverer>(client_, *task_, wakeup_, closed_);
  }
  if (hasEnded()) return Poll::Done;
  if (!hasMessagesToEmit(output)) {
    // Fetch again after the reset. Anything that arrives later sets the event again.
    wakeup_.reset();
    applyDiscovery(output);
    if (!hasMessagesToEmit(output)) return hasEnded() ? Poll::Done : Poll::Idle;
  }
  std::size_t bytes = 0;
  for (const auto& message : fetched_) {
    bytes += message->len;
    handleMessage(output, *message);
  }
  discoverer_->noteTaken(fetched_.size(), bytes);
  fetched_.clear();
  applyDiscovery(output);
  return Poll::More;
}

std::chrono::steady_clock::time_point TopicReader::caughtUpAt() {
  if (!ends_) ends_ = discoverer_->takeEndOffsets();
  const auto isReached = [this](const auto& end) {
    const auto partition = open_.find(end.first);
    return partition == open_.end() || partition->second.position->next >= end.second;
  };
  if (ends_ && std::ranges::all_of(ends_->offsets, isReached)) {
    caughtUpAt_ = ends_->time;
    ends_.reset();
  }
  return caughtUpAt_;
}

void TopicReader::open(RecordOutput& output, const Offsets& partitions) {
  std::vector<std::uint64_t> splits;
  for (const auto& [partition, offset] : partitions) {
    PartitionPosition& at = position_->partitions[partition];
    at.next = offset;
    const auto [topic, number] = client_.ids().partitionOf(partition);
    open_[partition] = {&at, fmt::format("{}, partition {}", topic, number)};
    splits.push_back(partition);
  }
  output.openSplits(splits);
  for (const std::uint64_t split : splits) {
    const auto [topic, number] = client_.ids().partitionOf(split);
    output.nameSplit(split, fmt::format("partition {} of {}", number, topic));
  }
  client_.assign(partitions);
  for (const auto& [partition, offset] : partitions) closeIfEnded(output, partition);
}

void TopicReader::closeIfEnded(RecordOutput& output, PartitionId partition) {
  const PartitionPosition& at = *open_.at(partition).position;
  if (!at.end || at.next < *at.end) return;
  open_.erase(partition);
  output.endSplit(partition);
  client_.unassign(partition);
}

void TopicReader::reopen(RecordOutput& output, PartitionId partition) {
  client_.unassign(partition);
  client_.assign({{partition, open_.at(partition).position->next}});
  closeIfEnded(output, partition);
}

void TopicReader::restartReplaced(RecordOutput& output) {
  for (const PartitionId partition : verifier_->takeReplaced()) {
    resetReplaced(client_, partition, position_->partitions[partition]);
    std::erase_if(fetched_,
                  [&](const auto& message) { return client_.ids().idOf(*message) == partition; });
    if (open_.contains(partition)) reopen(output, partition);
  }
}

bool TopicReader::hasMessagesToEmit(RecordOutput& output) {
  restartReplaced(output);
  return fetch() && verifier_->allowsMessages();
}

void TopicReader::applyDiscovery(RecordOutput& output) {
  const std::optional<PartitionDiscoverer::Refresh> refresh = discoverer_->takeRefresh();
  if (!refresh) return;
  closeDeleted(output, refresh->counts);
  refreshedEnds_ = refresh->ends;
  checkPartitionCounts(client_, *position_, refresh->counts);
  verifier_->checkIfDue();
  if (!task_->checkpointed()) acknowledge(*position_);
  if (settings_.stopsAtEnd) return;
  Offsets added = refresh->ends;
  std::erase_if(added, [&](const auto& entry) { return open_.contains(entry.first); });
  if (added.empty()) return;
  for (const auto& [topic, count] : refresh->counts) position_->topics.insert(topic);
  restoreRetired(*position_, client_, *task_, added);
  for (auto& [partition, offset] : added) offset = RD_KAFKA_OFFSET_BEGINNING;
  added = client_.offsetsAt(added);
  for (auto& [partition, offset] : added) {
    if (position_->partitions.contains(partition)) offset = position_->partitions[partition].next;
  }
  open(output, added);
}

void TopicReader::closeDeleted(RecordOutput& output, const PartitionCounts& counts) {
  for (const PartitionId partition : retireMissing(*position_, client_, counts)) {
    if (open_.erase(partition) == 0) continue;
    const PartitionPosition& at = position_->retired[partition];
    acceptDeletion(client_, partition, at, at.end.value_or(refreshedEnds_[partition]));
    output.endSplit(partition);
    client_.unassign(partition);
  }
}

bool TopicReader::fetch() {
  if (!fetched_.empty()) return true;
  std::array<rd_kafka_message_t*, 256> messages;  // NOLINT(*-member-init): it is only written to
  const ssize_t count =
      rd_kafka_consume_batch_queue(queue_.get(), 0, messages.data(), messages.size());
  for (ssize_t index = 0; index < count; ++index) fetched_.emplace_back(messages[index]);
  return count > 0;
}

void TopicReader::handleMessage(RecordOutput& output, const rd_kafka_message_t& message) {
  const std::optional<PartitionId> id = client_.ids().idOf(message);
  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) return handleEvent(output, message, id);
  const auto found = id ? open_.find(*id) : open_.end();
  if (found == open_.end()) return;  // it was fetched before its partition ended

  const auto& [split, partition] = *found;
  PartitionPosition& at = *partition.position;
  const std::int64_t end = at.end.value_or(std::numeric_limits<std::int64_t>::max());
  if (message.offset < end) {
    output.enterSplit(split);
    decoder_->emitRecord(output, KafkaMessage{message}, partition.name, at.previousTimes);
    at.last = fingerprintOf(message);
    if (!at.verified) at.verified = at.last;
  }
  at.next = std::min(message.offset + 1, end);
  if (at.next == end) closeIfEnded(output, split);
}

void TopicReader::handleEvent(RecordOutput& output, const rd_kafka_message_t& event,
                              std::optional<PartitionId> id) {
  const auto found = id ? open_.find(*id) : open_.end();
  // A corrupt batch may have been fetched from beyond the end of a partition that has ended.
  if (id && found == open_.end() && event.err == RD_KAFKA_RESP_ERR__BAD_MSG) return;
  if (isPermanent(event.err)) {
    const std::string topic = event.rkt != nullptr ? rd_kafka_topic_name(event.rkt) : "Kafka";
    throw Error{fmt::format("cannot read {}: {}", found == open_.end() ? topic : found->second.name,
                            rd_kafka_message_errstr(&event))};
  }
  if (found == open_.end()) return;
  const PartitionId partition = found->first;
  PartitionPosition& at = *found->second.position;
  if (event.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
    resetOutOfRange(client_, partition, at);
    reopen(output, partition);
  } else if (event.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    // Control records and aborted messages have offsets too, so the end may be beyond `at.next`.
    at.next = std::min(event.offset, at.end.value_or(event.offset));
    if (at.end && at.next < *at.end) resetEnd(client_, partition, at);
    closeIfEnded(output, partition);
  }
}

void TopicReader::acknowledge(const TopicPosition& stored) { group_.commit(nextOffsets(stored)); }

void TopicReader::finish() {
  closed_.set();
  if (task_->jobFailed()) return;
  if (!task_->checkpointed()) acknowledge(*position_);
  group_.awaitPending();
}

}  // namespace osprey::detail
