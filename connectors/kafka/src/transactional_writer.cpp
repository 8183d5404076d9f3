#include "transactional_writer.hpp"

#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>

namespace osprey::detail {

TransactionalWriter::TransactionalWriter(const KafkaSettings& settings, const TaskContext& task,
                                         std::string writer)
    : settings_{&settings}, task_{&task}, transactionalId_{std::move(writer)} {}

KafkaProducer& TransactionalWriter::producer() {
  if (!producer_) {
    producer_ = std::make_unique<KafkaProducer>(
        *settings_, *task_, batchBytes_, KafkaProperties{{"transactional.id", transactionalId_}});
    callWithRetries(rd_kafka_init_transactions);
  }
  return *producer_;
}

/// Recovers from every failure as a resumed job would: it makes a new producer and reads the
/// marker.
void TransactionalWriter::commitWithRetries(const KafkaCommittable& committable,
                                            EarlierAttempt earlier) {
  constexpr int maxTries = 4;
  for (int tries = 1;; ++tries) {
    try {
      std::ignore = producer();
      std::size_t done = earlier == EarlierAttempt::None ? 0 : countCommitted(committable, earlier);
      if (committable.messages.empty()) sendTransaction(committable, 0);
      for (; done < committable.messages.size(); tries = 1)
        done = sendTransaction(committable, done);
      return;
    } catch (const MessageRejected& rejection) {
      throw Error{fmt::format(
          "{}. The checkpoint holds the message, so a resumed job fails too until the topic's "
          "settings allow it, or the sink is given another topic",
          rejection.what())};
    } catch (const BatchTooLarge& refusal) {
      batchBytes_ = refusal.smaller;
      tries = 0;
    } catch (const ProducerFailure&) {
      if (tries == maxTries) throw;
    }
    closeProducer();
    earlier = std::max(earlier, EarlierAttempt::Recent);
  }
}

std::size_t TransactionalWriter::countCommitted(const KafkaCommittable& committable,
                                                EarlierAttempt earlier) {
  KafkaSettings originalSettings = *settings_;
  originalSettings.topic = committable.topic;
  originalSettings.ids = std::make_shared<PartitionIds>(committable.topic);
  KafkaClient group{originalSettings,
                    KafkaRole::Consumer,
                    [this] { return task_->jobFailed(); },
                    {{"group.id", transactionalId_},
                     {"isolation.level", "read_committed"},
                     {"enable.auto.commit", "false"}}};
  const Offsets marker = group.committed({{0, 0}});
  if (!marker.empty()) return std::max<std::int64_t>(marker.at(0) - committable.before, 0);
  if (earlier == EarlierAttempt::Recent) return 0;

  const std::string unknown = fmt::format(
      "the checkpoint holds {} messages for '{}', and Kafka no longer says whether they were "
      "committed, since the group '{}' has expired or been deleted",
      committable.messages.size(), committable.topic, transactionalId_);
  if (settings_->unconfirmed == UnconfirmedPolicy::Refuse) {
    throw Error{
        fmt::format("{}. Set {}.unconfirmed to skip if the job was suspended or went on after "
                    "this checkpoint, or to resend, which may repeat them",
                    unknown, settings_->section)};
  }
  const bool skips = settings_->unconfirmed == UnconfirmedPolicy::Skip;
  logWarning(fmt::format("{}. They are {}", unknown, skips ? "skipped" : "sent again"));
  return skips ? committable.messages.size() : 0;
}

std::size_t TransactionalWriter::sendTransaction(const KafkaCommittable& committable,
                                                 std::size_t done) {
  // A broker aborts a transaction that takes too long, so a slow transaction leaves its remaining
  // messages to the next one.
  const std::chrono::milliseconds longest{producer_->client().number("transaction.timeout.ms")};
  const auto end = std::chrono::steady_clock::now() + (longest / 4);
  callWithRetries(
      [](rd_kafka_t* handle, int /*milliseconds*/) { return rd_kafka_begin_transaction(handle); });
  inTransaction_ = true;
  while (done < committable.messages.size()) {
    producer_->send(committable.messages[done++]);
    if (std::chrono::steady_clock::now() > end) break;
  }
  producer_->drain();
  producer_->awaitQuota();

  const auto marker = PartitionIds{committable.topic}.listOf(
      {{0, committable.before + static_cast<std::int64_t>(done)}});
  const KafkaPtr<rd_kafka_consumer_group_metadata_t> group{
      rd_kafka_consumer_group_metadata_new(transactionalId_.c_str())};
  callWithRetries([&](rd_kafka_t* handle, int milliseconds) {
    return rd_kafka_send_offsets_to_transaction(handle, marker.get(), group.get(), milliseconds);
  });
  callWithRetries(rd_kafka_commit_transaction);
  inTransaction_ = false;
  return done;
}

void TransactionalWriter::callWithRetries(
    const std::function<rd_kafka_error_t*(rd_kafka_t*, int)>& call) {
  KafkaClient& client = producer_->client();
  client.retryPolicy().retry([&](Duration wait) {
    const KafkaPtr<rd_kafka_error_t> error{call(client.handle(), inMilliseconds(wait))};
    client.poll();
    if (!error) return;
    const char* cause = rd_kafka_error_string(error.get());
    if (rd_kafka_error_is_retriable(error.get()) != 0) throw Outage{client.explain(cause)};
    throw ProducerFailure{fmt::format("the transaction '{}' on the topic '{}' of {} has failed: {}",
                                      transactionalId_, settings_->topic,
                                      client.retryPolicy().server, cause)};
  });
}

/// Aborts any open transaction, which would otherwise block the topic's readers until it times out.
void TransactionalWriter::closeProducer() noexcept {
  if (std::exchange(inTransaction_, false)) {
    const KafkaPtr<rd_kafka_error_t> ignored{rd_kafka_abort_transaction(
        producer_->client().handle(), inMilliseconds(std::chrono::seconds{1}))};
  }
  producer_.reset();
}

}  // namespace osprey::detail
