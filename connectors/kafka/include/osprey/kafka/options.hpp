// The options of Kafka's source and sink, as plain data. docs/kafka.md describes each.
#pragma once

#include <osprey/kafka/registry_formats.hpp>
#include <osprey/kit/options.hpp>
#include <variant>

namespace osprey {

/// Where a job that has no checkpoint starts to read.
enum class KafkaStart : std::uint8_t { Earliest, Latest, Committed };

/// A regular expression in RE2's syntax, which must match the whole name of a topic.
struct TopicPattern {
  std::string expression;
};

namespace detail {

struct TopicOptions {
  std::string brokers{};
  /// A sink has one, and a source with a pattern has none.
  std::vector<std::string> topics{};
  /// The section of the configuration to read in place of `osprey.kafka`.
  std::optional<std::string> section{};
  /// Properties for librdkafka.
  std::map<std::string, std::string> properties{};
  std::optional<std::string> pattern{};
  /// If it is set, it takes the place of the option `format`.
  std::shared_ptr<const RegistryFormat> registryFormat{};
};

struct KafkaReadOptions : ReadOptions {
  TopicOptions kafka{};
  std::optional<std::variant<KafkaStart, Timestamp>> start{};
  std::optional<bool> stopsAtEnd{};
};

struct KafkaWriteOptions {
  TopicOptions kafka{};
  std::optional<Format> format{};
  bool eager = false;
};

/// The builder calls that the source and the sink share. Each returns a changed copy.
template <class Self, class Base, class O>
class TopicOptionSetters : public Base {
 public:
  using Base::Base;

  /// Uses plain text as the format of a message's value. This is the default for `std::string`.
  [[nodiscard]] Self text() const { return inFormat(Format::Text, nullptr); }
  /// Uses JSON as the format of a message's value. This is the default for all other types.
  [[nodiscard]] Self json() const { return inFormat(Format::Json, nullptr); }
  /// Uses Osprey's binary encoding as the format of a message's value.
  [[nodiscard]] Self binary() const { return inFormat(Format::Binary, nullptr); }
  /// Uses Avro with a schema registry, which needs `osprey::avro`. `schema` is JSON or the path of
  /// a file. A sink writes with it, and a source takes defaults and aliases from it. Throws
  /// `UsageError` if it is not valid.
  [[nodiscard]] Self avro(const std::string& schema = {}) const {
    return inFormat(Format::Json, avroFormat(schema));
  }
  /// Uses Protobuf with a schema registry, which needs `osprey::protobuf`. A generated class needs
  /// no arguments. Other types may name a message in the file that `protoc --descriptor_set_out`
  /// has written, and a sink must. Throws `UsageError` if the file does not have that message.
  [[nodiscard]] Self protobuf(const std::string& descriptorSet = {},
                              const std::string& message = {}) const {
    return inFormat(Format::Json, protobufFormat(descriptorSet, message));
  }

  /// Reads the settings under `key` in place of those under `osprey.kafka`, for example to use a
  /// second cluster.
  [[nodiscard]] Self settingsFrom(std::string key) const {
    TopicOptions kafka = this->options().kafka;
    kafka.section = std::move(key);
    return this->with(&O::kafka, std::move(kafka));
  }

  /// Sets a librdkafka property, and overrides the configuration. If librdkafka does not accept the
  /// name or the value, the job is refused with `UsageError`.
  [[nodiscard]] Self property(const std::string& name, std::string value) const {
    TopicOptions kafka = this->options().kafka;
    kafka.properties[name] = std::move(value);
    return this->with(&O::kafka, std::move(kafka));
  }

 private:
  [[nodiscard]] Self inFormat(Format format, std::shared_ptr<const RegistryFormat> other) const {
    Self changed = this->with(&O::format, format);
    static_cast<TopicOptionSetters&>(changed).mutableOptions().kafka.registryFormat =
        std::move(other);
    return changed;
  }
};

}  // namespace detail
}  // namespace osprey
