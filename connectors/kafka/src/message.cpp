#include <osprey/kafka/read_kafka.hpp>
#include <osprey/kit/decode_error.hpp>

#include "handles.hpp"

namespace osprey {
namespace {

std::optional<std::string_view> viewOf(const void* bytes, std::size_t size) {
  if (bytes == nullptr) return std::nullopt;
  return std::string_view{static_cast<const char*>(bytes), size};
}

}  // namespace

std::optional<std::string_view> KafkaMessage::key() const {
  return viewOf(message_->key, message_->key_len);
}
std::optional<std::string_view> KafkaMessage::value() const {
  return viewOf(message_->payload, message_->len);
}
std::string_view KafkaMessage::topic() const { return rd_kafka_topic_name(message_->rkt); }
std::int32_t KafkaMessage::partition() const { return message_->partition; }
std::int64_t KafkaMessage::offset() const { return message_->offset; }

std::vector<KafkaHeader> KafkaMessage::headers() const {
  std::vector<KafkaHeader> all;
  rd_kafka_headers_t* list = nullptr;
  if (rd_kafka_message_headers(message_, &list) != RD_KAFKA_RESP_ERR_NO_ERROR) return all;
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  while (rd_kafka_header_get_all(list, all.size(), &name, &value, &size) ==
         RD_KAFKA_RESP_ERR_NO_ERROR) {
    all.push_back({name, std::optional<std::string>{viewOf(value, size)}});
  }
  return all;
}

Timestamp KafkaMessage::time() const {
  using std::chrono::milliseconds;
  const milliseconds given{
      std::max<std::int64_t>(rd_kafka_message_timestamp(message_, nullptr), 0)};
  if (given > floor<milliseconds>(Duration::max())) {
    throw detail::DecodeError{"its time, {} ms after 1970, is beyond the year 2262", given.count()};
  }
  return Timestamp{given};
}

}  // namespace osprey
