#include "kafka_settings.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cerrno>
#include <osprey/detail/core/settings.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/kit/parse_timestamp.hpp>

#include "kafka_client.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

void checkTopicName(const std::string& topic) {
  constexpr std::size_t longest = 249;
  const auto fits = [](char letter) {
    return isLetter(letter) || isDigit(letter) || letter == '.' || letter == '_' || letter == '-';
  };
  if (topic.empty() || topic.size() > longest || !std::ranges::all_of(topic, fits)) {
    throw UsageError{
        fmt::format("{} is no Kafka topic: a name has 1 to {} letters, digits, dots, _ or -",
                    quoteForMessage(topic), longest)};
  }
}

void checkAddress(const TopicOptions& options) {
  if (options.topics.empty() && !options.pattern) throw UsageError{"the list of topics is empty"};
  std::ranges::for_each(options.topics, checkTopicName);
  if (trimmed(options.brokers).empty()) {
    throw UsageError{fmt::format("the topic '{}' has no brokers: give them as HOST:PORT",
                                 options.pattern ? *options.pattern : options.topics.front())};
  }
}

/// Kafka's own topics start with two underscores, and match only a pattern that starts with one.
std::function<bool(const std::string&)> topicMatcher(const std::string& pattern) {
  const auto compiled = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!compiled->ok()) {
    throw UsageError{fmt::format("the topic pattern {} is not a regular expression: {}",
                                 quoteForMessage(pattern), compiled->error())};
  }
  return [compiled](const std::string& topic) {
    return (!topic.starts_with("__") || compiled->pattern().starts_with('_')) &&
           RE2::FullMatch(topic, *compiled);
  };
}

std::variant<KafkaStart, Timestamp> readStart(const Setting& setting) {
  const std::string text = setting.text();
  if (equalsIgnoreCase(text, "earliest")) return KafkaStart::Earliest;
  if (equalsIgnoreCase(text, "latest")) return KafkaStart::Latest;
  if (equalsIgnoreCase(text, "committed")) return KafkaStart::Committed;
  try {
    return parseTimestamp(text);
  } catch (const Error&) {
    setting.refuse("earliest, latest, committed or a time such as 2026-03-14T09:30:00Z");
  }
}

UnconfirmedPolicy readUnconfirmed(const Setting& setting) {
  const std::string text = setting.text();
  if (equalsIgnoreCase(text, "refuse")) return UnconfirmedPolicy::Refuse;
  if (equalsIgnoreCase(text, "resend")) return UnconfirmedPolicy::Resend;
  if (equalsIgnoreCase(text, "skip")) return UnconfirmedPolicy::Skip;
  setting.refuse("refuse, resend or skip");
}

void addConfigured(KafkaProperties& properties, const Setting& map) {
  if (!map.given()) return;
  for (const std::string& name : map.paths()) {
    const Setting setting = map.child(name);
    properties.push_back({name, setting.text(), setting.origin() + ": " + setting.key()});
  }
}

/// Sets a property on which the guarantees depend. Throws `UsageError` if the user gave another
/// value.
void addFixed(KafkaProperties& properties, const std::string& name, const std::string& value) {
  for (const KafkaProperty& given : properties) {
    if (valueOfProperty({given}, name, value) == value) continue;
    throw UsageError{fmt::format("{}: Osprey needs this to be {}", given.origin, value)};
  }
  properties.push_back({name, value});
}

void checkGroup(const KafkaProperties& properties) {
  for (const KafkaProperty& given : properties) {
    if (given.name == "group.id" && trimmed(given.value).empty())
      throw UsageError{given.origin + ": the group needs a name"};
  }
}

/// Removes the property, and returns its last value.
std::optional<std::string> takeProperty(KafkaProperties& properties, std::string_view name) {
  std::optional<std::string> value;
  std::erase_if(properties, [&](const KafkaProperty& property) {
    if (property.name == name) value = property.value;
    return property.name == name;
  });
  return value;
}

/// Whether the property is set under any of its aliases. It must accept the values 1 and 2.
bool isGiven(const KafkaProperties& given, const std::string& name) {
  return valueOfProperty(given, name, "1") == valueOfProperty(given, name, "2");
}

OffsetReset offsetResetIn(const KafkaProperties& given) {
  const std::string name = "auto.offset.reset";
  const std::string value = valueOfProperty(given, name, "error");
  if (value == valueOfProperty({}, name, "earliest")) return OffsetReset::Earliest;
  return value == "error" ? OffsetReset::Error : OffsetReset::Latest;
}

/// Returns Osprey's defaults followed by `given`. librdkafka requires some properties to be at
/// least as large as others, so those defaults are raised to fit the user's values.
KafkaProperties withDefaults(const KafkaProperties& given, KafkaRole role, Duration timeout) {
  const auto number = [&](const std::string& name, std::int64_t fallback) -> std::int64_t {
    return std::stoll(valueOfProperty(given, name, std::to_string(fallback)));
  };
  KafkaProperties properties{
      {"client.id", "osprey"},
      {"reconnect.backoff.max.ms",
       std::to_string(std::max<std::int64_t>(1000, number("reconnect.backoff.ms", 0)))}};
  if (role == KafkaRole::Consumer) {
    properties.insert(properties.end(),
                      {{"group.id", fmt::format("osprey-{}", program_invocation_short_name)},
                       {"check.crcs", "true"},
                       // Every other request to a broker waits behind the fetch.
                       {"fetch.wait.max.ms", "100"}});
  } else {
    const std::int64_t transaction =
        std::max<std::int64_t>(1min / 1ms, number("message.timeout.ms", timeout / 1ms));
    properties.insert(properties.end(), {{"partitioner", "murmur2_random"},
                                         {"enable.idempotence", "true"},
                                         {"queue.buffering.max.kbytes", "65536"},
                                         // The sink has its own time-out, which allows for a quota.
                                         {"message.timeout.ms", "0"},
                                         {"transaction.timeout.ms", std::to_string(transaction)}});
    // With this, no message overtakes one that has to be sent again.
    if (valueOfProperty(given, "enable.idempotence", "true") == "true")
      properties.push_back({"enable.gapless.guarantee", "true"});
  }
  properties.insert(properties.end(), given.begin(), given.end());
  return properties;
}

KafkaProperties configuredFor(KafkaRole role, const Setting& section) {
  KafkaProperties properties;
  addConfigured(properties, section.child("properties"));
  addConfigured(properties, section.child(role == KafkaRole::Consumer ? "consumer" : "producer"));
  return properties;
}

RegistrySettings readRegistry(const Setting& section, Duration timeout) {
  const Setting own = section.child("registry");
  own.expectOnly(std::array<std::string, 4>{"url", "caFile", "headers", "register"});
  RegistrySettings registry{.section = section.key(), .timeout = timeout};
  if (const Setting url = own.child("url"); url.given()) registry.url = url.text();
  if (const Setting file = own.child("caFile"); file.given()) registry.caFile = file.text();
  if (const Setting flag = own.child("register"); flag.given()) registry.registers = flag.flag();
  if (const Setting headers = own.child("headers"); headers.given()) {
    for (const std::string& name : headers.names())
      registry.headers[name] = headers.child(name).text();
  }
  return registry;
}

void checkKeys(const Setting& section) {
  for (const std::string& path : section.given() ? section.paths() : std::vector<std::string>{}) {
    if (!isProperty(path)) continue;
    throw UsageError{fmt::format("{0}: unknown key {1}.{2}; did you mean {1}.properties.{2}?",
                                 section.child(path).origin(), section.key(), path)};
  }
  section.expectOnly(std::array<std::string, 10>{"properties", "consumer", "producer", "timeout",
                                                 "discovery", "start", "stopAtEnd", "unconfirmed",
                                                 "buffer", "registry"});
}

}  // namespace

KafkaSettings readKafkaSettings(const TopicOptions& options, KafkaRole role, const Config& config) {
  checkAddress(options);
  KafkaSettings settings{options.section.value_or(std::string{kafkaSection}), options.brokers,
                         options.topics.size() == 1 ? options.topics.front() : ""};
  settings.topics = options.topics;
  if (options.pattern) settings.matchesPattern = topicMatcher(*options.pattern);
  const Setting section = ConfigAccess::at(config, settings.section);
  checkKeys(section);
  const auto read = [&]<class T>(const char* name, T& value, auto parse) {
    if (const Setting setting = section.child(name); setting.given()) value = parse(setting);
  };
  settings.timeout = 30s;
  settings.discovery = 5s;
  // By default, a broker allows no transaction to be longer than 15 minutes.
  read("timeout", settings.timeout,
       [](const Setting& given) { return given.durationFrom(1s, 15min); });
  read("discovery", settings.discovery,
       [](const Setting& given) { return given.durationFrom(10ms, 1h); });
  read("start", settings.start, readStart);
  read("stopAtEnd", settings.stopsAtEnd, std::mem_fn(&Setting::flag));
  read("unconfirmed", settings.unconfirmed, readUnconfirmed);
  read("buffer", settings.buffer, std::mem_fn(&Setting::byteCount));
  settings.registry = readRegistry(section, settings.timeout);

  // One configuration file may serve both sources and sinks, so the keys of both are checked.
  const bool consumes = role == KafkaRole::Consumer;
  checkProperties(configuredFor(consumes ? KafkaRole::Producer : KafkaRole::Consumer, section));
  KafkaProperties given = configuredFor(role, section);
  for (const auto& [name, value] : options.properties)
    given.push_back({name, value, fmt::format("property(\"{}\")", name)});
  checkProperties(given);
  settings.transactionPrefix =
      takeProperty(given, "transactional.id").value_or(settings.transactionPrefix);
  settings.brokers = valueOfProperty(given, "bootstrap.servers", settings.brokers);
  settings.hasMessageTimeout = isGiven(given, "message.timeout.ms");
  if (consumes) {
    checkGroup(given);
    addFixed(given, "isolation.level", "read_committed");
    addFixed(given, "enable.auto.commit", "false");
    addFixed(given, "enable.partition.eof", "true");
    // The source resets offsets itself, because it must know when a reset happens.
    settings.offsetReset = offsetResetIn(given);
    given.push_back({"auto.offset.reset", "error"});
  }
  settings.properties = withDefaults(given, role, settings.timeout);
  return settings;
}

}  // namespace osprey::detail
