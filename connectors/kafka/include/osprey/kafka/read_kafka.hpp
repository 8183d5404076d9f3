// Reads topics. Each partition is a split, and its offset is in the checkpoint.
#pragma once

#include <osprey/detail/dsl/changelogs/changelog_operator.hpp>
#include <osprey/detail/kit/messages.hpp>
#include <osprey/dsl/splits.hpp>
#include <osprey/kafka/message.hpp>
#include <osprey/kafka/options.hpp>
#include <set>

namespace osprey {
namespace detail {

/// The offset and timestamp of one message, which show later whether a partition is still the same
/// one. `time` is Kafka's timestamp, in milliseconds.
struct MessageFingerprint {
  std::int64_t offset = 0;
  std::int64_t time = 0;

  bool operator==(const MessageFingerprint&) const = default;
};
OSPREY_FIELDS(MessageFingerprint, offset, time);

struct PartitionPosition {
  /// The offset of the first message that has not been emitted.
  std::int64_t next = 0;
  /// The offset at which a bounded source stops. The message at that offset is not read.
  std::optional<std::int64_t> end{};
  /// The last message that has been emitted.
  std::optional<MessageFingerprint> last{};
  /// The latest message that is known to come from the same topic as all the messages that were
  /// emitted before it. `TopicVerifier` moves it forward.
  std::optional<MessageFingerprint> verified{};
  PreviousTimes previousTimes{};
};
OSPREY_FIELDS(PartitionPosition, next, end, last, verified, previousTimes);

struct TopicPosition {
  /// The topic whose splits are the numbers of its partitions. It is empty unless the job started
  /// with just one.
  std::string topic{};
  Splits<PartitionPosition> partitions{};
  /// Whether the job has chosen the offsets at which it stops.
  bool bounded = false;
  /// Whether the job has chosen where to start.
  bool hasStarted = false;
  /// All that the job has read.
  std::set<std::string> topics{};
  /// The partitions of topics that have been deleted or left out, and may come back.
  Splits<PartitionPosition> retired{};
};
OSPREY_FIELDS(TopicPosition, topic, partitions, bounded, hasStarted, topics, retired);

/// Decodes the parts of one message. Each call throws `DecodeError`.
class MessageParts {
 public:
  /// It is false for a tombstone, and for Debezium's event of a delete.
  virtual bool hasValue() = 0;
  virtual void readValue(void* value) = 0;
  /// Reads a key as `writeKafka` writes it, or by the schema that it names.
  virtual void readKey(const Schema& schema, void* key) = 0;

 protected:
  ~MessageParts() = default;
};

template <class T>
void fillFromMessage(const KafkaMessage& message, MessageParts& parts, void* erased) {
  T& record = as<T>(erased);
  if constexpr (isInstance<T, KafkaRecord>) {
    record.key = message.key();
    record.headers = message.headers();
    record.time = message.time();
    record.partition = message.partition();
    record.offset = message.offset();
    fillFromMessage<decltype(record.value)>(message, parts, &record.value);
  } else if constexpr (isInstance<T, Upsert>) {
    parts.readKey(schemaOf<decltype(record.key)>(), &record.key);
    fillFromMessage<decltype(record.value)>(message, parts, &record.value);
  } else if constexpr (Optional<T>) {
    if (parts.hasValue())
      fillFromMessage<typename T::value_type>(message, parts, &record.emplace());
  } else {
    parts.readValue(&record);
  }
}

/// How a message becomes a record: by the user's own function, or else by the format.
struct KafkaDecoding {
  using Custom = std::function<void(const KafkaMessage& message, void* value)>;

  Custom custom{};
  MessageType payload{};
  PayloadType registryPayload{};
  std::function<void(const KafkaMessage& message, MessageParts& parts, void* record)> fill{};
  bool isDebezium = false;
};

struct KafkaSettings;

/// The members of the spout that do not depend on the record type.
class AnyKafkaSpout {
 public:
  TopicPosition state;

  AnyKafkaSpout(KafkaReadOptions options, KafkaDecoding decoding)
      : options_{std::move(options)}, decoding_{std::move(decoding)} {}

  void configure(Configurer& configurer);
  [[nodiscard]] std::vector<TopicPosition> shareOut(std::vector<TopicPosition> saved,
                                                    const TaskContext& job) const;
  void setup(const TaskContext& task);
  void skipToPresent();
  void acknowledge(const TopicPosition& stored);
  [[nodiscard]] int waitOn() const;
  [[nodiscard]] std::chrono::steady_clock::time_point caughtUpAt() const;
  void teardown();

 protected:
  Poll read(RecordOutput& output);

 private:
  KafkaReadOptions options_;
  KafkaDecoding decoding_;
  std::shared_ptr<const KafkaSettings> settings_;
  std::shared_ptr<TopicReader> reader_;  // made by `setup`, so each task has its own
};

template <class T>
struct KafkaSpout : AnyKafkaSpout {
  using Output = T;
  using AnyKafkaSpout::AnyKafkaSpout;

  Poll next(Collector<T>& out, Rejects& rejects) {
    TypedRecordOutput<T> output{out, rejects};
    return read(output);
  }
};

template <class K, class V>
struct KafkaChangelogSource {
  KafkaSpout<Upsert<K, V>> spout;

  /// `Environment::from` calls this.
  [[nodiscard]] Changelog<K, V> attach(auto& env) const {
    const Port read = Access::port(env.from(spout));
    return {read, read.group(Grouping::Key, keyOfUpserts<K, V>())};
  }
};

}  // namespace detail

/// A source that reads Kafka topics. Make one with `readKafka`, and pass it to
/// `Environment::from`. Each option returns a changed copy.
template <class T>
class KafkaSource
    : public detail::TopicOptionSetters<
          KafkaSource<T>, detail::DecodingOptions<KafkaSource<T>, detail::KafkaReadOptions>,
          detail::KafkaReadOptions> {
  using O = detail::KafkaReadOptions;

 public:
  using KafkaSource::TopicOptionSetters::TopicOptionSetters;

  /// Sets where a job with no checkpoint starts. The default is the earliest offset.
  [[nodiscard]] KafkaSource startAt(KafkaStart where) const { return this->with(&O::start, where); }
  /// Starts a job with no checkpoint at the first message of each partition whose timestamp is
  /// `time` or later. A partition with no such message starts at its end.
  [[nodiscard]] KafkaSource startAt(Timestamp time) const { return this->with(&O::start, time); }
  /// Ends the stream after the messages that the topic held when the job first started.
  [[nodiscard]] KafkaSource stopAtEnd(bool stops = true) const {
    return this->with(&O::stopsAtEnd, stops);
  }
  /// Sets the consumer group to which offsets are committed, so that tools can show the lag. The
  /// source does not join the group.
  [[nodiscard]] KafkaSource group(std::string id) const {
    return this->property("group.id", std::move(id));
  }

  /// Decodes each message with `function`, in place of a format. If the function throws, the
  /// message is a bad record.
  [[nodiscard]] KafkaSource decode(std::function<T(const KafkaMessage&)> function) const {
    KafkaSource changed = *this;
    changed.custom_ = [custom = std::move(function)](const KafkaMessage& message, void* record) {
      detail::as<T>(record) = custom(message);
    };
    return changed;
  }

  /// Reads the topic as a `Changelog<K, T>`, in which a message replaces the value of its key and a
  /// tombstone deletes it. Call it after the other options. A key is text, or JSON for a struct.
  template <class K = std::string>
  [[nodiscard]] detail::KafkaChangelogSource<K, T> changelog() const {
    using Change = detail::Upsert<K, T>;
    detail::KafkaDecoding decoding = decodingInto<Change>();
    if (custom_) {
      decoding.fill = [](const KafkaMessage&, detail::MessageParts& parts, void* record) {
        auto& change = detail::as<Change>(record);
        parts.readKey(detail::schemaOf<K>(), &change.key);
        if (parts.hasValue()) parts.readValue(&change.value.emplace());
      };
    }
    return {{this->options(), std::move(decoding)}};
  }

  /// Reads Debezium's events, in JSON or Avro, as the `Changelog<K, T>` of a database table. `T` is
  /// a row. `K` is a struct with the columns of the primary key, or the type of its only column.
  /// Call it after the other options.
  template <class K>
  [[nodiscard]] detail::KafkaChangelogSource<K, T> debezium() const {
    detail::KafkaDecoding decoding = decodingInto<detail::Upsert<K, T>>();
    decoding.isDebezium = true;
    return {{this->options(), std::move(decoding)}};
  }

  /// Returns the spout. `Environment::from` calls this.
  [[nodiscard]] detail::KafkaSpout<T> spout() const {
    detail::KafkaDecoding decoding = decodingInto<T>();
    if (custom_) {
      decoding.fill = [](const KafkaMessage&, detail::MessageParts& parts, void* record) {
        parts.readValue(record);
      };
    }
    return {this->options(), std::move(decoding)};
  }

 private:
  template <class Output>
  [[nodiscard]] detail::KafkaDecoding decodingInto() const {
    using Payload = detail::Payload<T>;
    return {custom_, detail::messageTypeOf<Payload>(), detail::payloadTypeOf<Payload>(),
            detail::fillFromMessage<Output>};
  }

  detail::KafkaDecoding::Custom custom_;
};

namespace detail {

template <class T>
KafkaSource<T> kafkaSourceOf(TopicOptions topics) {
  KafkaReadOptions options;
  options.kafka = std::move(topics);
  options.format = defaultFormat<Payload<T>>;
  return KafkaSource<T>{std::move(options)};
}

}  // namespace detail

/// Returns a source that reads `topic` as records of type `T`. `brokers` is `host:port`, or several
/// of those separated by commas. Nothing is opened until the job starts. A wrong topic name or
/// setting refuses the job with `UsageError`.
template <class T = std::string>
[[nodiscard]] KafkaSource<T> readKafka(std::string brokers, std::string topic) {
  return detail::kafkaSourceOf<T>({std::move(brokers), {std::move(topic)}});
}

/// Returns a source that reads several topics, all of which must exist.
template <class T = std::string>
[[nodiscard]] KafkaSource<T> readKafka(std::string brokers, std::vector<std::string> topics) {
  return detail::kafkaSourceOf<T>({std::move(brokers), std::move(topics)});
}

/// The same, for topics in braces. Two names would otherwise be taken for the ends of one string.
template <class T = std::string>
[[nodiscard]] KafkaSource<T> readKafka(std::string brokers,
                                       std::initializer_list<std::string> topics) {
  return readKafka<T>(std::move(brokers), std::vector(topics));
}

/// Returns a source that reads every topic whose name matches, also one that is created later.
template <class T = std::string>
[[nodiscard]] KafkaSource<T> readKafka(const std::string& brokers, const TopicPattern& pattern) {
  return detail::kafkaSourceOf<T>({.brokers = brokers, .pattern = pattern.expression});
}

}  // namespace osprey
