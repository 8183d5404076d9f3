// The plugins that read and write Kafka topics.
#include <fmt/ranges.h>

#include <osprey/detail/kit/formats/json.hpp>
#include <osprey/kafka.hpp>

#include "changelogs/rows.hpp"
#include "decoding.hpp"
#include "fields.hpp"

namespace osprey::detail::builtin {
namespace {

struct Topic {
  std::string brokers{};
  std::string format = "json";
  std::string schema{};
  std::string message{};
  std::optional<std::string> settingsFrom{};
  NameMap client{};

  template <class P>
  static void describeTopic(Description<P>& plugin) {
    plugin.property(&P::brokers, "host:port, or several with commas between").required();
    plugin.property(&P::format, "With text, a message is the field line")
        .oneOf({"json", "text", "binary", "avro", "protobuf"});
    plugin.property(&P::schema, "The file of an Avro schema, or of a Protobuf descriptor set");
    plugin.property(&P::message, "The name of a message in the descriptor set");
    plugin.property(&P::settingsFrom, "The key to read in place of osprey.kafka");
    plugin.property(&P::client, "librdkafka's properties");
  }

  [[nodiscard]] TopicOptions topicOptions(Names topics,
                                          std::optional<std::string> pattern = {}) const {
    return {brokers, std::move(topics), settingsFrom, client, std::move(pattern), registryFormat()};
  }

 private:
  [[nodiscard]] std::shared_ptr<const RegistryFormat> registryFormat() const {
    if (!message.empty() && format != "protobuf")
      throw UsageError{"message needs the format protobuf"};
#ifdef OSPREY_WITH_AVRO
    if (format == "avro") return avroFormat(schema);
#endif
#ifdef OSPREY_WITH_PROTOBUF
    if (format == "protobuf") return protobufFormat(schema, message);
#endif
    if (format == "avro" || format == "protobuf")
      throw UsageError{"this Osprey was built without the component " + format};
    if (!schema.empty()) throw UsageError{"schema needs the format avro or protobuf"};
    return nullptr;
  }
};

#define OSPREY_DETAIL_TOPIC format, schema, message, settingsFrom, client

std::variant<KafkaStart, Timestamp> parseStart(const std::string& name) {
  if (name == "earliest") return KafkaStart::Earliest;
  if (name == "latest") return KafkaStart::Latest;
  if (name == "committed") return KafkaStart::Committed;
  return parseTimestamp(name);
}

struct ReadKafka : Topic, Decoding {
  Names topic{};
  std::optional<std::string> topicPattern{};
  std::optional<std::string> startAt{};
  std::optional<bool> stopAtEnd{};
  std::optional<std::string> group{};

  static void describe(Description<ReadKafka>& plugin) {
    plugin.help("Reads the values of Kafka topics");
    describeReading(plugin);
  }

  template <class P>
  static void describeReading(Description<P>& plugin) {
    describeTopic(plugin);
    plugin.property(&ReadKafka::topic, "One name, or several");
    plugin.property(&ReadKafka::topicPattern,
                    "In place of topic, a regular expression for the names");
    describeDecoding(plugin);
    plugin.property(&ReadKafka::startAt, "earliest, latest, committed or a time").check(parseStart);
    plugin.property(&ReadKafka::stopAtEnd, "End with what the topic held at the first start");
    plugin.property(&ReadKafka::group, "The consumer group that offsets are committed to");
  }

  Records build(PluginContext& env) const {
    return withBadRecords(env, env.from(source()), timeZone);
  }

  [[nodiscard]] KafkaSource<Record> source() const {
    if (topic.empty() != topicPattern.has_value())
      throw UsageError{"give either topic or topicPattern"};
    KafkaReadOptions options;
    addDecodingTo(options);
    options.format = parseFormat(format);
    options.kafka = topicOptions(topic, topicPattern);
    if (group) options.kafka.properties["group.id"] = *group;
    if (startAt) options.start = parseStart(*startAt);
    options.stopsAtEnd = stopAtEnd;
    return KafkaSource<Record>{options};
  }
};
OSPREY_FIELDS(ReadKafka, brokers, topic, topicPattern, startAt, stopAtEnd, group,
              OSPREY_DETAIL_TOPIC, OSPREY_DETAIL_DECODING);

/// `fieldsOfKey(key)` returns a record with the fields `by`. A row gets those that it lacks.
template <class K, class FieldsOfKey>
RowChanges changesByFields(PluginContext& env, const KafkaChangelogSource<K, Record>& source,
                           const Names& by, const std::optional<std::string>& zone,
                           const FieldsOfKey& fieldsOfKey) {
  const StreamProducer<Upsert<K, Record>> messages = env.from(source.spout);
  withBadRecords(env, Records{Access::port(messages)}, zone);
  const auto rekey = [by, fieldsOfKey](Upsert<K, Record> message) {
    const Record fields = fieldsOfKey(std::move(message.key));
    RowChange change{{}, std::move(message.value)};
    std::string scratch;
    for (const std::string& name : by) {
      appendKeyValue(change.key, requireField(fields, name), scratch);
      if (change.value && !change.value->has(name)) RecordAccess::copy(fields, name, *change.value);
    }
    return change;
  };
  const Port rows = Access::port(byKey(messages.map(rekey)));
  return changesOf({rows, rows}, by);
}

struct ReadKafkaChangelog : ReadKafka {
  Names by{};

  static void describe(Description<ReadKafkaChangelog>& plugin) {
    plugin.help("Reads a Kafka topic as a changelog, in which a tombstone deletes its key");
    plugin
        .property(&ReadKafkaChangelog::by,
                  "The field that the message's key is, or the members of a key in JSON")
        .required();
    describeReading(plugin);
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a plugin is used by its own type
  RowChanges build(PluginContext& env) const {
    return changesByFields(env, source().changelog(), by, timeZone,
                           std::bind_front(fieldsOfKey, by));
  }

  static Record fieldsOfKey(const Names& names, const std::string& text) {
    static const ReadOptions options;
    Record fields;
    if (names.size() == 1 && !text.starts_with('{')) {
      RecordAccess::put(fields, names.front(),
                        text == nullKey ? Value{} : Value::ofText(Value::Kind::Cell, text));
    } else {
      thread_local const auto decoder = jsonDecoder(schemaOf<Record>(), options);
      decoder->decode(text, &fields);
    }
    return fields;
  }
};
OSPREY_FIELDS(ReadKafkaChangelog, brokers, topic, topicPattern, by, startAt, stopAtEnd, group,
              OSPREY_DETAIL_TOPIC, OSPREY_DETAIL_DECODING);

struct ReadDebezium : ReadKafka {
  Names by{};

  static void describe(Description<ReadDebezium>& plugin) {
    plugin.help("Reads Debezium's events as the changelog of a database table");
    plugin.property(&ReadDebezium::by, "The columns of the table's primary key").required();
    describeReading(plugin);
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a plugin is used by its own type
  RowChanges build(PluginContext& env) const {
    if (format == "text" || format == "binary")
      throw UsageError{"Debezium does not write the format " + format};
    const auto wholeKey = [names = by](Record key) {
      if (valuesOf(key).size() == names.size()) return key;
      throw Error{fmt::format("by is [{}], but the table's key is [{}]", fmt::join(names, ", "),
                              fmt::join(namesOf(key), ", "))};
    };
    return changesByFields(env, source().debezium<Record>(), by, timeZone, wholeKey);
  }
};
OSPREY_FIELDS(ReadDebezium, brokers, topic, topicPattern, by, startAt, stopAtEnd, group,
              OSPREY_DETAIL_TOPIC, OSPREY_DETAIL_DECODING);

struct UpsertKafka : Topic {
  std::string topic{};
  bool atLeastOnce = false;

  static void describe(Description<UpsertKafka>& plugin) {
    plugin.help("Writes a changelog to a Kafka topic, with a tombstone for each delete");
    describeTopic(plugin);
    plugin.property(&UpsertKafka::topic, "Its name").required();
    plugin.property(&UpsertKafka::atLeastOnce, "Send at once, and not at the next checkpoint");
  }

  StreamConsumer build(Environment& /*env*/, const RowChanges& changes) const {
    if (format == "text") throw UsageError{"a row has fields, so its format cannot be text"};
    const auto messageOf = [by = keyFieldsOf(changes)](Update<std::string, Record> update) {
      const Record fields = recordOfKey(by, update.key);
      RowChange change{by.size() == 1 ? plainText(valuesOf(fields).front()) : "",
                       std::move(update.after)};
      if (isNullKey(fields)) change.key = nullKey;
      if (by.size() != 1) appendJson(change.key, schemaOf<Record>(), &fields);
      return change;
    };
    return byKey(updatesOf(changes).map(messageOf))
        .to(KafkaSink<>{{topicOptions({topic}), parseFormat(format), atLeastOnce}, {}});
  }
};
OSPREY_FIELDS(UpsertKafka, brokers, topic, atLeastOnce, OSPREY_DETAIL_TOPIC);

struct WriteKafka : Topic {
  std::string topic{};
  std::optional<std::string> key{};
  bool atLeastOnce = false;

  static void describe(Description<WriteKafka>& plugin) {
    plugin.help("Writes a Kafka topic");
    describeTopic(plugin);
    plugin.property(&WriteKafka::topic, "Its name").required();
    plugin.property(&WriteKafka::key, "The field that is the message's key");
    plugin.property(&WriteKafka::atLeastOnce, "Send at once, and not at the next checkpoint");
  }

  StreamConsumer build(Environment& /*env*/, const Records& records) const {
    const KafkaSink<> sink{{topicOptions({topic}), parseFormat(format), atLeastOnce}, {}};
    const auto keyOf = [field = key](const Record& record) -> std::optional<std::string> {
      if (!field || requireField(record, *field).isNull()) return std::nullopt;
      return plainText(requireField(record, *field));
    };
    if (format != "text") return records.to(sink.key(keyOf));
    const auto messageOf = [keyOf](const Record& record) {
      return KafkaRecord<>{keyOf(record), plainText(requireField(record, "line"))};
    };
    return records.map(messageOf).to(sink);
  }
};
OSPREY_FIELDS(WriteKafka, brokers, topic, key, atLeastOnce, OSPREY_DETAIL_TOPIC);

}  // namespace

void addKafka(Plugins& plugins) {
  plugins.addSource<ReadKafka>("readKafka").addSink<WriteKafka>("writeKafka");
  plugins.addSource<ReadKafkaChangelog>("readKafkaChangelog").addSink<UpsertKafka>("upsertKafka");
  plugins.addSource<ReadDebezium>("readDebezium");
}

}  // namespace osprey::detail::builtin
