// Writes a topic, at once or in a transaction for each checkpoint.
#pragma once

#include <osprey/detail/dsl/callables.hpp>
#include <osprey/detail/kit/messages.hpp>
#include <osprey/dsl/pane.hpp>
#include <osprey/kafka/message.hpp>
#include <osprey/kafka/options.hpp>

namespace osprey {
namespace detail {

struct OutgoingMessage {
  std::optional<std::string> key{};
  std::optional<std::string> value{};
  std::vector<KafkaHeader> headers{};
  Timestamp time{};
};
OSPREY_FIELDS(OutgoingMessage, key, value, headers, time);

/// The messages that one task has written between two checkpoints. They are stored in the later
/// checkpoint, and sent to Kafka when that checkpoint is complete.
struct KafkaCommittable {
  std::string topic{};
  /// The task's transactional id, which is new in each run.
  std::string writer{};
  /// How many messages this writer wrote before these.
  std::int64_t before = 0;
  std::vector<OutgoingMessage> messages{};
};
OSPREY_FIELDS(KafkaCommittable, topic, writer, before, messages);

struct KafkaSettings;
class TopicWriter;

/// The members of the sink that do not depend on the record type.
class AnyKafkaSink {
 public:
  /// `payload` is empty if the record type cannot be written in the chosen format.
  AnyKafkaSink(KafkaWriteOptions options, EncodeFunction payload, PayloadType type)
      : encode{std::move(payload)}, options_{std::move(options)}, type_{type} {}

  void configure(Configurer& configurer);
  void setup(const TaskContext& task);
  void flush();
  void tick() { flush(); }
  KafkaCommittable prepare();
  void commit(const KafkaCommittable& committable);
  void teardown() { writer_.reset(); }

 protected:
  void send(OutgoingMessage message);

  EncodeFunction encode;

 private:
  KafkaWriteOptions options_;
  PayloadType type_;
  std::shared_ptr<const KafkaSettings> settings_;
  std::shared_ptr<TopicWriter> writer_;  // made by `setup`, so each task has its own
};

/// The default key selector. It gives the key of a keyed result, and no key for any other record.
struct DefaultKeySelector {
  template <class T>
  decltype(auto) operator()(const T& record) const {
    if constexpr (isInstance<T, KafkaRecord> || isInstance<T, KeyValue> || isInstance<T, Pane> ||
                  isInstance<T, Joined> || isInstance<T, Upsert>) {
      return (record.key);
    } else {
      return Unit{};
    }
  }
};

template <class K>
std::optional<std::string> bytesOfKey([[maybe_unused]] const K& key) {
  if constexpr (Optional<K>) {
    return key ? bytesOfKey(*key) : std::nullopt;
  } else if constexpr (std::convertible_to<const K&, std::string_view>) {
    return std::string{std::string_view{key}};
  } else {
    std::optional<std::string> bytes;
    if constexpr (!std::same_as<K, Unit> && checkSchema<K>())
      appendTextOrJson(bytes.emplace(), schemaOf<K>(), &key);
    return bytes;
  }
}

template <class T, class KeyOf>
class KafkaSinkOf : public AnyKafkaSink {
 public:
  KafkaSinkOf(const KafkaWriteOptions& options, KeyOf keyOf)
      : AnyKafkaSink{options,
                     encoderFor<Payload<T>>(options.format.value_or(defaultFormat<Payload<T>>)),
                     payloadTypeOf<Payload<T>>()},
        keyOf_(std::move(keyOf)) {}

  void write(T record) {
    OutgoingMessage message{.key = bytesOfKey(std::invoke(keyOf_, std::as_const(record)))};
    fill(message, record);
    send(std::move(message));
  }

 private:
  template <class U>
  void fill(OutgoingMessage& message, U& record) const {
    if constexpr (isInstance<U, KafkaRecord>) {
      message.headers = std::move(record.headers);
      message.time = record.time;
      fill(message, record.value);
    } else if constexpr (isInstance<U, Upsert>) {
      fill(message, record.value);
    } else if constexpr (Optional<U>) {
      if (record) encode(message.value.emplace(), &*record);
    } else {
      encode(message.value.emplace(), &record);
    }
  }

  KeyOf keyOf_;
};

}  // namespace detail

/// A sink that writes a Kafka topic. Make one with `writeKafka`, and pass it to
/// `StreamProducer::to`. Each option returns a changed copy.
template <class KeyOf = detail::DefaultKeySelector>
class KafkaSink
    : public detail::TopicOptionSetters<
          KafkaSink<KeyOf>, detail::OptionsBuilder<KafkaSink<KeyOf>, detail::KafkaWriteOptions>,
          detail::KafkaWriteOptions> {
  using O = detail::KafkaWriteOptions;

 public:
  /// `Changelog::to` accepts it, unless it has been given another key.
  static constexpr bool takesUpserts = std::same_as<KeyOf, detail::DefaultKeySelector>;

  /// `writeKafka` calls this. Use that function to make a sink.
  KafkaSink(O options, KeyOf keyOf)
      : KafkaSink::TopicOptionSetters{std::move(options)}, keyOf_(std::move(keyOf)) {}

  /// Gives each message the key `selector(record)`, which also picks its partition. By default a
  /// `KafkaRecord`, `KeyValue`, `Pane` or `Joined` has its own key, and other records have none.
  template <class F>
  [[nodiscard]] KafkaSink<F> key(F selector) const {
    return {this->options(), std::move(selector)};
  }

  /// Sends messages as they come, and not in a transaction at the next checkpoint. A job that
  /// resumes after a failure may then repeat messages.
  [[nodiscard]] KafkaSink atLeastOnce(bool eager = true) const {
    return this->with(&O::eager, eager);
  }

  /// Returns the sink for records of type `T`. `StreamProducer::to` calls this.
  template <class T>
  [[nodiscard]] auto sink() const {
    static_assert(detail::Selector<KeyOf, T>,
                  "osprey: key needs a callable that takes the stream's record T: K(const T&)");
    if constexpr (detail::Selector<KeyOf, T>) {
      return detail::KafkaSinkOf<T, KeyOf>{this->options(), keyOf_};
    } else {
      return detail::KafkaSinkOf<T, detail::DefaultKeySelector>{this->options(), {}};
    }
  }

 private:
  KeyOf keyOf_;
};

/// Returns a sink that writes to `topic`, by default exactly once if the job has checkpoints.
/// `brokers` is `host:port`, or several of those separated by commas. Nothing is opened until the
/// job starts. A wrong topic name, format or setting refuses the job with `UsageError`.
[[nodiscard]] inline KafkaSink<> writeKafka(std::string brokers, std::string topic) {
  detail::KafkaWriteOptions options;
  options.kafka = {std::move(brokers), {std::move(topic)}};
  return {std::move(options), {}};
}

}  // namespace osprey
