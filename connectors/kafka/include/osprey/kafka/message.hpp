// A Kafka message in two forms: a record in a stream, and a view for the user's own decoder.
#pragma once

#include <compare>
#include <optional>
#include <osprey/config/fields.hpp>
#include <osprey/core/time.hpp>
#include <osprey/dsl/changelog.hpp>
#include <string>
#include <vector>

struct rd_kafka_message_s;  // NOLINT(readability-identifier-naming): it is librdkafka's

namespace osprey {
namespace detail {
class TopicReader;
class FailedDeliveries;
}  // namespace detail

/// One header of a Kafka message. Kafka allows a header with no value.
struct KafkaHeader {
  std::string name{};
  std::optional<std::string> value{};
  auto operator<=>(const KafkaHeader&) const = default;
};
OSPREY_FIELDS(KafkaHeader, name, value);

/// A message's value together with its key, headers, time and position. Use it as the record type
/// of `readKafka` or `writeKafka` when the value alone is not enough.
template <class V = std::string>
struct KafkaRecord {
  std::optional<std::string> key{};
  V value{};
  std::vector<KafkaHeader> headers{};
  /// The message's timestamp, of which Kafka keeps the milliseconds. The epoch means that there is
  /// none, and a sink then writes the current time.
  Timestamp time{};
  /// The partition that the message was read from. A sink ignores it.
  std::int32_t partition = 0;
  /// The message's offset in its partition. A sink ignores it.
  std::int64_t offset = 0;
  auto operator<=>(const KafkaRecord&) const = default;
};

/// Names the fields of `KafkaRecord`, as `OSPREY_FIELDS` does for a type that is not a template.
template <class V>
constexpr auto ospreyFields(std::type_identity<KafkaRecord<V>> /*type*/) {
  return OSPREY_DETAIL_FIELDS(KafkaRecord<V>, key, value, headers, time, partition, offset);
}

/// A view of one fetched message, for `KafkaSource::decode`. The object and the string views that
/// it returns are valid only during the call that receives it.
class KafkaMessage {
 public:
  /// Returns the key, or nothing if the message has no key.
  [[nodiscard]] std::optional<std::string_view> key() const;
  /// Returns the value, or nothing if the message is a tombstone.
  [[nodiscard]] std::optional<std::string_view> value() const;
  /// Returns a copy of the headers, in their order.
  [[nodiscard]] std::vector<KafkaHeader> headers() const;
  /// Returns the timestamp, or the epoch if the message has none. Throws if the time is beyond the
  /// year 2262, which makes the message a bad record.
  [[nodiscard]] Timestamp time() const;
  /// Returns the topic that the message was read from.
  [[nodiscard]] std::string_view topic() const;
  /// Returns the partition that the message was read from.
  [[nodiscard]] std::int32_t partition() const;
  /// Returns the message's offset in its partition.
  [[nodiscard]] std::int64_t offset() const;

 private:
  friend detail::TopicReader;
  friend detail::FailedDeliveries;
  explicit KafkaMessage(const rd_kafka_message_s& message) : message_{&message} {}

  const rd_kafka_message_s* message_;
};

namespace detail {

/// The type of a message's value: the record type without `KafkaRecord` and `std::optional`.
template <class T>
struct PayloadOf : std::type_identity<T> {};
template <class T>
struct PayloadOf<KafkaRecord<T>> : PayloadOf<T> {};
template <class T>
struct PayloadOf<std::optional<T>> : std::type_identity<T> {};

template <class K, class T>
struct PayloadOf<Upsert<K, T>> : PayloadOf<T> {};

template <class T>
using Payload = PayloadOf<T>::type;

}  // namespace detail
}  // namespace osprey
