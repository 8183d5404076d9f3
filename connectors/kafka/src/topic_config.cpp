#include "topic_config.hpp"

namespace osprey::detail {

std::string topicConfig(const KafkaClient& client, const std::string& topicName,
                        std::string_view name) {
  const int wait =
      inMilliseconds(std::min<Duration>(client.settings().timeout, std::chrono::seconds{3}));
  const KafkaPtr<rd_kafka_queue_t> answers{rd_kafka_queue_new(client.handle())};
  const KafkaPtr<rd_kafka_AdminOptions_t> options{
      rd_kafka_AdminOptions_new(client.handle(), RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS)};
  std::array<char, 128> ignored{};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), wait, ignored.data(), ignored.size());
  const KafkaPtr<rd_kafka_ConfigResource_t> topic{
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topicName.c_str())};
  std::array asked{topic.get()};
  rd_kafka_DescribeConfigs(client.handle(), asked.data(), asked.size(), options.get(),
                           answers.get());

  const KafkaPtr<rd_kafka_event_t> answer{rd_kafka_queue_poll(answers.get(), 2 * wait)};
  if (!answer || rd_kafka_event_error(answer.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) return {};
  std::size_t count = 0;
  const rd_kafka_ConfigResource_t** described = rd_kafka_DescribeConfigs_result_resources(
      rd_kafka_event_DescribeConfigs_result(answer.get()), &count);
  if (count != 1) return {};
  const rd_kafka_ConfigEntry_t** entries = rd_kafka_ConfigResource_configs(*described, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span{entries, count}) {
    const char* value = rd_kafka_ConfigEntry_value(entry);
    if (value != nullptr && rd_kafka_ConfigEntry_name(entry) == name) return value;
  }
  return {};
}

}  // namespace osprey::detail
