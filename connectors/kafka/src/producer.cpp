#include "producer.hpp"

#include <fmt/format.h>

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

/// librdkafka takes a null pointer for no bytes at all, which differs from none of them.
const char* startOf(const std::optional<std::string>& bytes) {
  return bytes ? bytes->data() : nullptr;
}
std::size_t sizeOf(const std::optional<std::string>& bytes) { return bytes ? bytes->size() : 0; }

KafkaOwned<rd_kafka_headers_t> headersOf(const OutgoingMessage& message) {
  if (message.headers.empty()) return nullptr;
  KafkaOwned<rd_kafka_headers_t> list{rd_kafka_headers_new(message.headers.size())};
  for (const auto& [name, value] : message.headers) {
    rd_kafka_header_add(list.get(), name.data(), std::ssize(name), startOf(value),
                        static_cast<ssize_t>(sizeOf(value)));
  }
  return list;
}

/// Empty unless the status blames a message. The broker does not say which one.
std::string_view flawOfMessage(rd_kafka_resp_err_t status) {
  switch (status) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
      return "is larger than its max.message.bytes";
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
      return "has a time further from the present than its message.timestamp settings allow";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return "is not valid there, as one with no key is not in a compacted topic";
    default:
      return {};
  }
}

}  // namespace

KafkaProducer::KafkaProducer(const KafkaSettings& settings, const TaskContext& task,
                             const KafkaProperties& more)
    : task_{&task},
      client_{settings, KafkaRole::Producer, [&task] { return task.jobFailed(); }, more},
      mostBytes_(client_.number("message.max.bytes")) {
  client_.partitionCount();
}

/// librdkafka 2.0 frees a string twice if a request fails while its handle is being destroyed.
KafkaProducer::~KafkaProducer() {
  rd_kafka_purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
}

void KafkaProducer::send(const OutgoingMessage& message) {
  KafkaOwned<rd_kafka_headers_t> headers = headersOf(message);
  const auto bytes = [](const std::optional<std::string>& text) {
    return decltype(rd_kafka_vu_t::u){
        .mem = {const_cast<char*>(startOf(text)), sizeOf(text)}};  // NOLINT(*-const-cast)
  };
  const std::array<rd_kafka_vu_t, 6> parts{{
      {RD_KAFKA_VTYPE_RKT, {.rkt = client_.topic()}},
      {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
      {RD_KAFKA_VTYPE_KEY, bytes(message.key)},
      {RD_KAFKA_VTYPE_VALUE, bytes(message.value)},
      {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = message.time.time_since_epoch() / 1ms}},
      {RD_KAFKA_VTYPE_HEADERS, {.headers = headers.get()}},
  }};
  while (const KafkaOwned<rd_kafka_error_t> error{
      rd_kafka_produceva(client_.handle(), parts.data(), parts.size())}) {
    const rd_kafka_resp_err_t status = rd_kafka_error_code(error.get());
    check(status == RD_KAFKA_RESP_ERR__QUEUE_FULL ? 100ms : 0ms);
    if (status != RD_KAFKA_RESP_ERR__QUEUE_FULL) fail(status);
  }
  std::ignore = headers.release();  // the message has taken them
}

void KafkaProducer::check(Duration wait) {
  client_.poll(wait);
  if (client_.undelivered() != RD_KAFKA_RESP_ERR_NO_ERROR) fail(client_.undelivered());
  if (wait > 0ms && task_->jobFailed()) throw Error{"the job has failed"};
}

void KafkaProducer::drain() {
  // It also succeeds when the last deliveries have failed.
  while (rd_kafka_flush(client_.handle(), inMilliseconds(100ms)) != RD_KAFKA_RESP_ERR_NO_ERROR)
    check(1ms);
  check();
}

void KafkaProducer::checkSize(const OutgoingMessage& message) const {
  // The most that Kafka's format adds to a message, and to each header.
  constexpr std::size_t framing = 36;
  constexpr std::size_t framingOfHeader = 10;
  std::size_t size = framing + sizeOf(message.key) + sizeOf(message.value);
  for (const auto& [name, value] : message.headers)
    size += framingOfHeader + name.size() + sizeOf(value);
  if (size <= mostBytes_) return;
  throw Error{
      fmt::format("a message for '{}' has {} bytes, and {}.producer.message.max.bytes allows {}",
                  client_.settings().topic, size, client_.settings().section, mostBytes_)};
}

void KafkaProducer::fail(rd_kafka_resp_err_t status) const {
  const std::string& topic = client_.settings().topic;
  if (status == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) {
    Patience patience = client_.patience();
    const std::chrono::milliseconds limit{client_.number("message.timeout.ms")};
    if (limit != floor<std::chrono::milliseconds>(patience.timeout)) {
      patience.timeout = limit;
      patience.key = "the property message.timeout.ms or transaction.timeout.ms";
    }
    throw patience.exhausted(
        client_.explain(fmt::format("a message for '{}' has not arrived", topic)));
  }
  if (const std::string_view flaw = flawOfMessage(status); !flaw.empty()) {
    throw Rejection{fmt::format("the topic '{}' of {} refuses a message that {}", topic,
                                client_.patience().server, flaw)};
  }
  std::array<char, 512> fatal{};
  rd_kafka_fatal_error(client_.handle(), fatal.data(), fatal.size());
  throw ProducerFailure{fmt::format("cannot write to the topic '{}' of {}: {}", topic,
                                    client_.patience().server,
                                    fatal[0] == '\0' ? rd_kafka_err2str(status) : fatal.data())};
}

}  // namespace osprey::detail
