// The plugins that read and write Kafka topics.
#include <osprey/detail/kit/formats/json.hpp>
#include <osprey/kafka.hpp>

#include "changelogs/rows.hpp"
#include "decoding.hpp"
#include "fields.hpp"

namespace osprey::detail::builtin {
namespace {

struct Topic {
  std::string brokers{};
  std::string topic{};
  std::string format = "json";
  std::optional<std::string> settingsFrom{};
  NameMap client{};

  template <class P>
  static void describeTopic(Description<P>& plugin) {
    plugin.property(&P::brokers, "host:port, or several with commas between").required();
    plugin.property(&P::topic, "Its name").required();
    plugin.property(&P::format, "With text, a message is the field line")
        .oneOf({"json", "text", "binary"});
    plugin.property(&P::settingsFrom, "The key to read in place of osprey.kafka");
    plugin.property(&P::client, "librdkafka's properties");
  }

  [[nodiscard]] TopicOptions topicOptions() const { return {brokers, topic, settingsFrom, client}; }
};

std::variant<KafkaStart, Timestamp> parseStart(const std::string& name) {
  if (name == "earliest") return KafkaStart::Earliest;
  if (name == "latest") return KafkaStart::Latest;
  if (name == "committed") return KafkaStart::Committed;
  return parseTimestamp(name);
}

struct ReadKafka : Topic, Decoding {
  std::optional<std::string> startAt{};
  std::optional<bool> stopAtEnd{};
  std::optional<std::string> group{};

  static void describe(Description<ReadKafka>& plugin) {
    plugin.help("Reads the values of a Kafka topic");
    describeReading(plugin);
  }

  template <class P>
  static void describeReading(Description<P>& plugin) {
    describeTopic(plugin);
    describeDecoding(plugin);
    plugin.property(&ReadKafka::startAt, "earliest, latest, committed or a time").check(parseStart);
    plugin.property(&ReadKafka::stopAtEnd, "End with what the topic held at the first start");
    plugin.property(&ReadKafka::group, "The consumer group that offsets are committed to");
  }

  Records build(PluginContext& env) const {
    return withBadRecords(env, env.from(source()), timeZone);
  }

  [[nodiscard]] KafkaSource<Record> source() const {
    KafkaReadOptions options;
    addDecodingTo(options);
    options.format = parseFormat(format);
    options.kafka = topicOptions();
    if (group) options.kafka.properties["group.id"] = *group;
    if (startAt) options.start = parseStart(*startAt);
    options.stopsAtEnd = stopAtEnd;
    return KafkaSource<Record>{options};
  }
};
OSPREY_FIELDS(ReadKafka, brokers, topic, format, startAt, stopAtEnd, group, settingsFrom, client,
              OSPREY_DETAIL_DECODING);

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
    const Rows messages = env.from(source().changelog());
    withBadRecords(env, Records{Access::port(messages)}, timeZone);
    const auto rekey = [names = by](RowChange change) {
      const Record fields = fieldsOfKey(names, change.key);
      std::string scratch;
      change.key.clear();
      for (const std::string& name : names) {
        appendKeyValue(change.key, requireField(fields, name), scratch);
        if (change.value && !change.value->has(name))
          RecordAccess::copy(fields, name, *change.value);
      }
      return change;
    };
    const Port rows = Access::port(byKey(RowChanges{Access::port(messages)}.map(rekey)));
    return changesOf({rows, rows}, by);
  }

  static Record fieldsOfKey(const Names& names, const std::string& text) {
    static const ReadOptions options;
    Record fields;
    if (names.size() == 1 && !text.starts_with('{')) {
      RecordAccess::put(fields, names.front(), Value::ofText(Value::Kind::Cell, text));
    } else {
      thread_local const auto decoder = jsonDecoder(schemaOf<Record>(), options);
      decoder->decode(text, &fields);
    }
    return fields;
  }
};
OSPREY_FIELDS(ReadKafkaChangelog, brokers, topic, by, format, startAt, stopAtEnd, group,
              settingsFrom, client, OSPREY_DETAIL_DECODING);

struct UpsertKafka : Topic {
  bool atLeastOnce = false;

  static void describe(Description<UpsertKafka>& plugin) {
    plugin.help("Writes a changelog to a Kafka topic, with a tombstone for each delete");
    describeTopic(plugin);
    plugin.property(&UpsertKafka::atLeastOnce, "Send at once, and not at the next checkpoint");
  }

  StreamConsumer build(Environment& /*env*/, const RowChanges& changes) const {
    if (format == "text") throw UsageError{"a row has fields, so its format is json or binary"};
    const auto messageOf = [by = keyFieldsOf(changes)](Update<std::string, Record> update) {
      const Record fields = recordOfKey(by, update.key);
      RowChange message{by.size() == 1 ? plainText(valuesOf(fields).front()) : "",
                        std::move(update.after)};
      if (by.size() != 1) appendJson(message.key, schemaOf<Record>(), &fields);
      return message;
    };
    return byKey(updatesOf(changes).map(messageOf))
        .to(KafkaSink<>{{topicOptions(), parseFormat(format), atLeastOnce}, {}});
  }
};
OSPREY_FIELDS(UpsertKafka, brokers, topic, format, atLeastOnce, settingsFrom, client);

struct WriteKafka : Topic {
  std::optional<std::string> key{};
  bool atLeastOnce = false;

  static void describe(Description<WriteKafka>& plugin) {
    plugin.help("Writes a Kafka topic");
    describeTopic(plugin);
    plugin.property(&WriteKafka::key, "The field that is the message's key");
    plugin.property(&WriteKafka::atLeastOnce, "Send at once, and not at the next checkpoint");
  }

  StreamConsumer build(Environment& /*env*/, const Records& records) const {
    const KafkaSink<> sink{{topicOptions(), parseFormat(format), atLeastOnce}, {}};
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
OSPREY_FIELDS(WriteKafka, brokers, topic, format, key, atLeastOnce, settingsFrom, client);

}  // namespace

void addKafka(Plugins& plugins) {
  plugins.addSource<ReadKafka>("readKafka").addSink<WriteKafka>("writeKafka");
  plugins.addSource<ReadKafkaChangelog>("readKafkaChangelog").addSink<UpsertKafka>("upsertKafka");
}

}  // namespace osprey::detail::builtin
