#include "settings.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <osprey/connectors/parse_timestamp.hpp>
#include <osprey/runtime/settings.hpp>

#include "client.hpp"
#include "values/text.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

void checkAddress(const TopicOptions& options) {
  constexpr std::size_t longest = 249;
  const auto fits = [](char letter) {
    return isLetter(letter) || isDigit(letter) || letter == '.' || letter == '_' || letter == '-';
  };
  if (options.topic.empty() || options.topic.size() > longest ||
      !std::ranges::all_of(options.topic, fits)) {
    throw UsageError{
        fmt::format("{} is no Kafka topic: a name has 1 to {} letters, digits, dots, _ or -",
                    shown(options.topic), longest)};
  }
  if (trimmed(options.brokers).empty()) {
    throw UsageError{
        fmt::format("the topic '{}' has no brokers: give them as HOST:PORT", options.topic)};
  }
}

std::variant<KafkaStart, Timestamp> readStart(const Setting& setting) {
  const std::string text = setting.text();
  if (sameWord(text, "earliest")) return KafkaStart::Earliest;
  if (sameWord(text, "latest")) return KafkaStart::Latest;
  if (sameWord(text, "committed")) return KafkaStart::Committed;
  try {
    return parseTimestamp(text);
  } catch (const Error&) {
    setting.refuse("earliest, latest, committed or a time such as 2026-03-14T09:30:00Z");
  }
}

Unconfirmed readUnconfirmed(const Setting& setting) {
  const std::string text = setting.text();
  if (sameWord(text, "refuse")) return Unconfirmed::Refuse;
  if (sameWord(text, "resend")) return Unconfirmed::Resend;
  if (sameWord(text, "skip")) return Unconfirmed::Skip;
  setting.refuse("refuse, resend or skip");
}

void addConfigured(KafkaProperties& properties, const Setting& map) {
  if (!map.given()) return;
  for (const std::string& name : map.paths()) {
    const Setting setting = map.child(name);
    properties.push_back({name, setting.text(), setting.origin() + ": " + setting.key()});
  }
}

/// The guarantees rest on these, so another value is refused.
void addFixed(KafkaProperties& properties, const std::string& name, const std::string& value) {
  for (const KafkaProperty& given : properties) {
    if (given.name != name || sameWord(given.value, value)) continue;
    throw UsageError{fmt::format("{}: Osprey needs this to be {}", given.origin, value)};
  }
  properties.push_back({name, value});
}

/// Removes the property, and gives the value that counted.
std::optional<std::string> takeProperty(KafkaProperties& properties, std::string_view name) {
  std::optional<std::string> value;
  std::erase_if(properties, [&](const KafkaProperty& property) {
    if (property.name == name) value = property.value;
    return property.name == name;
  });
  return value;
}

KafkaProperties defaultsFor(KafkaRole role, Duration timeout) {
  KafkaProperties properties{{"client.id", "osprey"}, {"reconnect.backoff.max.ms", "1000"}};
  if (role == KafkaRole::Consumer) {
    properties.insert(properties.end(),
                      {{"group.id", fmt::format("osprey-{}", program_invocation_short_name)},
                       {"auto.offset.reset", "error"},
                       // Every other request to a broker waits behind the fetch.
                       {"fetch.wait.max.ms", "100"}});
  } else {
    properties.insert(
        properties.end(),
        {{"partitioner", "murmur2_random"},
         {"enable.idempotence", "true"},
         {"queue.buffering.max.kbytes", "65536"},
         {"message.timeout.ms", std::to_string(timeout / 1ms)},
         {"transaction.timeout.ms", std::to_string(std::max<Duration>(timeout, 1min) / 1ms)}});
  }
  return properties;
}

}  // namespace

KafkaSettings readKafkaSettings(const TopicOptions& options, KafkaRole role, const Config& config) {
  checkAddress(options);
  KafkaSettings settings{options.section.value_or(std::string{kafkaSection}), options.brokers,
                         options.topic};
  const Setting section = ConfigAccess::at(config, settings.section);
  section.expectOnly(std::array<std::string, 8>{"properties", "consumer", "producer", "timeout",
                                                "discovery", "start", "stopAtEnd", "unconfirmed"});
  const auto read = [&]<class T>(const char* name, T& value, auto parse) {
    if (const Setting setting = section.child(name); setting.given()) value = parse(setting);
  };
  settings.timeout = 30s;
  settings.discovery = 5s;
  // A broker allows no longer a transaction unless it is told to.
  read("timeout", settings.timeout,
       [](const Setting& given) { return given.durationFrom(1s, 15min); });
  read("discovery", settings.discovery,
       [](const Setting& given) { return given.durationFrom(10ms, 1h); });
  read("start", settings.start, readStart);
  read("stopAtEnd", settings.stopsAtEnd, std::mem_fn(&Setting::flag));
  read("unconfirmed", settings.unconfirmed, readUnconfirmed);

  for (const KafkaRole each : {KafkaRole::Consumer, KafkaRole::Producer}) {
    const bool consumes = each == KafkaRole::Consumer;
    KafkaProperties& properties = consumes ? settings.consumer : settings.producer;
    properties = defaultsFor(each, settings.timeout);
    addConfigured(properties, section.child("properties"));
    addConfigured(properties, section.child(consumes ? "consumer" : "producer"));
    // A sink has a consumer too, which needs its credentials.
    if (each == role || consumes) {
      for (const auto& [name, value] : options.properties)
        properties.push_back({name, value, fmt::format("property(\"{}\")", name)});
    }
    if (const auto prefix = takeProperty(properties, "transactional.id"))
      settings.transactionPrefix = *prefix;
    if (const auto brokers = takeProperty(properties, "bootstrap.servers"))
      settings.brokers = *brokers;
  }
  addFixed(settings.consumer, "isolation.level", "read_committed");
  addFixed(settings.consumer, "enable.auto.commit", "false");
  addFixed(settings.consumer, "enable.partition.eof", "true");
  checkProperties(settings.consumer);
  checkProperties(settings.producer);
  return settings;
}

}  // namespace osprey::detail
