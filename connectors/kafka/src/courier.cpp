#include "courier.hpp"

#include <fmt/format.h>

#include <osprey/runtime/log.hpp>

namespace osprey::detail {

Courier::Courier(KafkaSettings settings, const TaskContext& task, std::string writer)
    : settings_{std::move(settings)}, task_{&task}, writer_{std::move(writer)} {}

KafkaProducer& Courier::producer() {
  if (!producer_) {
    producer_ = std::make_unique<KafkaProducer>(settings_, *task_,
                                                KafkaProperties{{"transactional.id", writer_}});
    step(rd_kafka_init_transactions);
  }
  return *producer_;
}

/// One way out of every failure: what a resumed job would do.
void Courier::persist(const Parcel& parcel, Doubt doubt) {
  constexpr int mostTries = 4;
  for (int tries = 1;; ++tries) {
    try {
      std::ignore = producer();
      if (doubt == Doubt::None || !wasCommitted(parcel, doubt)) transact(parcel);
      return;
    } catch (const ProducerFailure&) {
      if (tries == mostTries) throw;
      dismiss();
      doubt = std::max(doubt, Doubt::Recent);
    }
  }
}

bool Courier::wasCommitted(const Parcel& parcel, Doubt doubt) {
  KafkaClient group{settings_,
                    KafkaRole::Consumer,
                    [this] { return task_->jobFailed(); },
                    {{"group.id", writer_}}};
  const Offsets marker = group.committed({{0, 0}});
  if (!marker.empty()) return marker.at(0) >= parcel.number;
  if (doubt == Doubt::Recent) return false;

  const std::string unknown = fmt::format(
      "the checkpoint holds {} messages for '{}', and Kafka no longer says whether they were "
      "committed, since the group '{}' has expired or been deleted",
      parcel.messages.size(), parcel.topic, writer_);
  if (settings_.unconfirmed == Unconfirmed::Refuse) {
    throw Error{
        fmt::format("{}. Set {}.unconfirmed to skip if the job was suspended or went on after "
                    "this checkpoint, or to resend, which may repeat them",
                    unknown, settings_.section)};
  }
  const bool skips = settings_.unconfirmed == Unconfirmed::Skip;
  warn(fmt::format("{}. They are {}", unknown, skips ? "skipped" : "sent again"));
  return skips;
}

void Courier::transact(const Parcel& parcel) {
  step([](rd_kafka_t* handle, int /*milliseconds*/) { return rd_kafka_begin_transaction(handle); });
  inTransaction_ = true;
  for (const OutgoingMessage& message : parcel.messages) producer_->send(message);
  producer_->drain();

  const auto marker = listOf(settings_.topic, {{0, parcel.number}});
  const KafkaOwned<rd_kafka_consumer_group_metadata_t> group{
      rd_kafka_consumer_group_metadata_new(writer_.c_str())};
  step([&](rd_kafka_t* handle, int milliseconds) {
    return rd_kafka_send_offsets_to_transaction(handle, marker.get(), group.get(), milliseconds);
  });
  step(rd_kafka_commit_transaction);
  inTransaction_ = false;
}

void Courier::step(const std::function<rd_kafka_error_t*(rd_kafka_t*, int)>& call) {
  KafkaClient& client = producer_->client();
  client.patience().persist([&](Duration wait) {
    const KafkaOwned<rd_kafka_error_t> error{call(client.handle(), inMilliseconds(wait))};
    client.poll();
    if (!error) return;
    const char* cause = rd_kafka_error_string(error.get());
    if (rd_kafka_error_is_retriable(error.get()) != 0) throw Outage{client.explain(cause)};
    throw ProducerFailure{fmt::format("the transaction '{}' on the topic '{}' of {} has failed: {}",
                                      writer_, settings_.topic, client.patience().server, cause)};
  });
}

/// A transaction that is left open holds up the topic's readers until it times out.
void Courier::dismiss() noexcept {
  if (std::exchange(inTransaction_, false)) {
    const KafkaOwned<rd_kafka_error_t> ignored{rd_kafka_abort_transaction(
        producer_->client().handle(), inMilliseconds(std::chrono::seconds{1}))};
  }
  producer_.reset();
}

}  // namespace osprey::detail
