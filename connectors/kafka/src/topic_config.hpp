// Asks the brokers for a topic's configuration.
#pragma once

#include "kafka_client.hpp"

namespace osprey::detail {

/// Returns one of the topic's settings, such as `cleanup.policy`. The result is empty if the
/// brokers do not report it, as when an ACL does not allow `DescribeConfigs`.
std::string topicConfig(const KafkaClient& client, const std::string& topicName,
                        std::string_view name);

}  // namespace osprey::detail
