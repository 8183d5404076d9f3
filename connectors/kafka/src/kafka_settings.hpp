// The checked settings of one source or sink, from the program's options and the configuration.
#pragma once

#include <osprey/config/config.hpp>
#include <osprey/kafka/options.hpp>

#include "kafka/registry_format.hpp"
#include "partition_ids.hpp"

namespace osprey::detail {

enum class KafkaRole : std::uint8_t { Consumer, Producer };

struct KafkaProperty {
  std::string name;
  std::string value;
  /// Where the property was set. It starts the error message if librdkafka refuses the property.
  std::string origin = "Osprey's own setting";
};

/// If a name occurs twice, the last value applies.
using KafkaProperties = std::vector<KafkaProperty>;

/// What a resumed sink does with messages when Kafka no longer knows whether they were committed.
enum class UnconfirmedPolicy : std::uint8_t { Refuse, Resend, Skip };

/// Where a source continues if a partition no longer has its offset. This is the property
/// `auto.offset.reset`.
enum class OffsetReset : std::uint8_t { Error, Earliest, Latest };

struct KafkaSettings {
  std::string section;
  std::string brokers;
  /// It is empty for a source that has several topics or a pattern.
  std::string topic;
  Duration timeout{};
  Duration discovery{};
  std::variant<KafkaStart, Timestamp> start = KafkaStart::Earliest;
  bool stopsAtEnd = false;
  OffsetReset offsetReset = OffsetReset::Error;
  /// Whether the user has set `message.timeout.ms`, which then takes the place of `timeout` for a
  /// message.
  bool hasMessageTimeout = false;
  UnconfirmedPolicy unconfirmed = UnconfirmedPolicy::Refuse;
  std::string transactionPrefix = "osprey";
  std::uint64_t buffer = 64U << 20U;
  KafkaProperties properties{};
  RegistrySettings registry{};
  /// The topics that must exist. A source with a pattern has none.
  std::vector<std::string> topics{};
  /// Only a source with a pattern has it.
  std::function<bool(const std::string&)> matchesPattern{};
  std::shared_ptr<PartitionIds> ids = std::make_shared<PartitionIds>(topic);
};

/// Throws `UsageError`.
KafkaSettings readKafkaSettings(const TopicOptions& options, KafkaRole role, const Config& config);

}  // namespace osprey::detail
