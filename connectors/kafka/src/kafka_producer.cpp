#include "kafka_producer.hpp"

#include <fmt/format.h>

#include <bit>
#include <osprey/detail/values/numbers.hpp>

#include "topic_config.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

/// For librdkafka, a null pointer means an absent key or value, which differs from an empty one.
const char* startOf(const std::optional<std::string>& bytes) {
  return bytes ? bytes->data() : nullptr;
}
std::size_t sizeOf(const std::optional<std::string>& bytes) { return bytes ? bytes->size() : 0; }

KafkaPtr<rd_kafka_headers_t> headersOf(const OutgoingMessage& message) {
  if (message.headers.empty()) return nullptr;
  KafkaPtr<rd_kafka_headers_t> list{rd_kafka_headers_new(message.headers.size())};
  for (const auto& [name, value] : message.headers) {
    rd_kafka_header_add(list.get(), name.data(), std::ssize(name), startOf(value),
                        static_cast<ssize_t>(sizeOf(value)));
  }
  return list;
}

/// Returns why the broker rejected a message, or an empty string if the status is not about a
/// message. The broker does not say which message it was.
std::string_view rejectionReason(rd_kafka_resp_err_t status) {
  switch (status) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
      return "is larger than its max.message.bytes";
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return "is larger than its segment.bytes";
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
      return "has a time further from the present than its message.timestamp settings allow";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return "is not valid there, as one with no key is not in a compacted topic";
    default:
      return {};
  }
}

/// librdkafka does not split a batch that is refused, and its batch size cannot be changed later.
std::unique_ptr<KafkaClient> connectProducer(const KafkaSettings& settings, const TaskContext& task,
                                             std::optional<std::size_t> batchBytes,
                                             KafkaProperties more) {
  const auto connect = [&] {
    if (batchBytes)
      more.push_back({"batch.size", std::to_string(std::max<std::size_t>(*batchBytes, 1))});
    auto client = std::make_unique<KafkaClient>(
        settings, KafkaRole::Producer, [&task] { return task.jobFailed(); }, more);
    client->partitionCounts();
    return client;
  };
  std::unique_ptr<KafkaClient> client = connect();
  // Despite its name, this limits a whole batch.
  batchBytes = parseExactly<std::size_t>(topicConfig(*client, settings.topic, "max.message.bytes"));
  if (batchBytes && std::cmp_less(*batchBytes, client->number("batch.size"))) return connect();
  return client;
}

/// Returns how long a delivery should take at most, which is well within every time-out that
/// applies.
Duration deliveryTarget(const KafkaClient& client) {
  Duration shortest = std::min<Duration>(client.settings().timeout, 30s);
  for (const char* name : {"message.timeout.ms", "transaction.timeout.ms"}) {
    const std::chrono::milliseconds limit{client.number(name)};
    if (limit > 0ms) shortest = std::min<Duration>(shortest, limit);
  }
  return shortest / 8;
}

}  // namespace

KafkaProducer::KafkaProducer(const KafkaSettings& settings, const TaskContext& task,
                             std::optional<std::size_t> batchBytes, KafkaProperties more)
    : task_{&task},
      client_{connectProducer(settings, task, batchBytes, std::move(more))},
      maxBytes_(client_->number("message.max.bytes")),
      linger_{std::chrono::milliseconds{client_->number("linger.ms")}},
      window_{deliveryTarget(*client_) + (4 * linger_)} {
  client_->onDelivery([this](const rd_kafka_message_t& report) {
    const auto number = std::bit_cast<std::uintptr_t>(report._private);
    window_.noteReported(number);
    failed_.add(number, report);
  });
}

/// librdkafka 2.0 frees a string twice if a request fails while its handle is being destroyed.
KafkaProducer::~KafkaProducer() {
  rd_kafka_purge(client_->handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
}

void KafkaProducer::send(const OutgoingMessage& message) {
  const std::size_t size = encodedSize(message);
  while (!window_.admits(size)) check(100ms);
  KafkaPtr<rd_kafka_headers_t> headers = headersOf(message);
  const auto bytes = [](const std::optional<std::string>& text) {
    return decltype(rd_kafka_vu_t::u){
        .mem = {const_cast<char*>(startOf(text)), sizeOf(text)}};  // NOLINT(*-const-cast)
  };
  const std::array<rd_kafka_vu_t, 7> parts{{
      {RD_KAFKA_VTYPE_RKT, {.rkt = client_->topic()}},
      {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
      {RD_KAFKA_VTYPE_KEY, bytes(message.key)},
      {RD_KAFKA_VTYPE_VALUE, bytes(message.value)},
      {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = message.time.time_since_epoch() / 1ms}},
      {RD_KAFKA_VTYPE_HEADERS, {.headers = headers.get()}},
      {RD_KAFKA_VTYPE_OPAQUE, {.ptr = std::bit_cast<void*>(std::uintptr_t{window_.nextNumber()})}},
  }};
  while (const KafkaPtr<rd_kafka_error_t> error{
      rd_kafka_produceva(client_->handle(), parts.data(), parts.size())}) {
    const rd_kafka_resp_err_t status = rd_kafka_error_code(error.get());
    check(status == RD_KAFKA_RESP_ERR__QUEUE_FULL ? 100ms : 0ms);
    if (status != RD_KAFKA_RESP_ERR__QUEUE_FULL) fail(status);
  }
  std::ignore = headers.release();  // the message owns them now
  window_.noteSent(size);
}

void KafkaProducer::check(Duration wait) {
  client_->poll(wait);
  window_.update();
  if (failed_.cause() != RD_KAFKA_RESP_ERR_NO_ERROR) fail(failed_.cause());
  const KafkaSettings& settings = client_->settings();
  if (const auto since = window_.stalledSince(); since && !settings.hasMessageTimeout) {
    const auto expected = std::max(*since + linger_, client_->throttledUntil());
    if (SendWindow::Clock::now() > expected + settings.timeout) throw timedOut();
  }
  if (wait > 0ms && task_->jobFailed()) throw Error{"the job has failed"};
}

void KafkaProducer::drain() {
  // The flush also succeeds when the last deliveries have failed, so check again after it.
  while (rd_kafka_flush(client_->handle(), inMilliseconds(100ms)) != RD_KAFKA_RESP_ERR_NO_ERROR)
    check(1ms);
  check();
}

void KafkaProducer::awaitQuota() {
  while (SendWindow::Clock::now() < client_->throttledUntil()) check(10ms);
}

void KafkaProducer::checkSize(const OutgoingMessage& message) const {
  const std::size_t size = encodedSize(message);
  if (size <= maxBytes_) return;
  throw Error{
      fmt::format("a message for '{}' has {} bytes, and {}.producer.message.max.bytes allows {}",
                  client_->settings().topic, size, client_->settings().section, maxBytes_)};
}

void KafkaProducer::collectReports() {
  const auto deadline = SendWindow::Clock::now() + client_->settings().timeout;
  for (bool empty = false; !empty;) {
    const bool givesUp = SendWindow::Clock::now() > deadline || task_->jobFailed();
    rd_kafka_purge(client_->handle(),
                   RD_KAFKA_PURGE_F_QUEUE | (givesUp ? RD_KAFKA_PURGE_F_INFLIGHT : 0));
    empty = rd_kafka_flush(client_->handle(), inMilliseconds(100ms)) == RD_KAFKA_RESP_ERR_NO_ERROR;
    if (givesUp && !empty) throw timedOut();
  }
}

Error KafkaProducer::timedOut() const {
  RetryPolicy retryPolicy = client_->retryPolicy();
  if (const std::chrono::milliseconds limit{client_->number("message.timeout.ms")}; limit > 0ms) {
    retryPolicy.timeout = limit;
    retryPolicy.key = "the property message.timeout.ms or delivery.timeout.ms";
  }
  return retryPolicy.timeoutError(client_->explain(
      fmt::format("a message for '{}' has not arrived", client_->settings().topic)));
}

void KafkaProducer::fail(rd_kafka_resp_err_t status) {
  if (status == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) throw timedOut();
  // The first sign of a failure is often not its cause.
  collectReports();
  if (failed_.cause() != RD_KAFKA_RESP_ERR_NO_ERROR) status = failed_.cause();
  if (status == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) throw timedOut();

  const std::string& topic = client_->settings().topic;
  if (const auto smaller = failed_.smallerBatch(client_->number("batch.size"))) {
    throw BatchTooLarge{fmt::format("the topic '{}' refuses a batch for its size", topic),
                        *smaller};
  }
  if (const std::string_view reason = rejectionReason(status); !reason.empty()) {
    throw MessageRejected{fmt::format("the topic '{}' of {} refuses a message that {}", topic,
                                      client_->retryPolicy().server, reason)};
  }
  std::array<char, 512> fatal{};
  rd_kafka_fatal_error(client_->handle(), fatal.data(), fatal.size());
  throw ProducerFailure{fmt::format("cannot write to the topic '{}' of {}: {}", topic,
                                    client_->retryPolicy().server,
                                    fatal[0] == '\0' ? rd_kafka_err2str(status) : fatal.data())};
}

}  // namespace osprey::detail
