#include "landmarks.hpp"

namespace osprey::detail {

std::vector<std::int32_t> replacedPartitions(const TopicPosition& position,
                                             const KafkaSettings& settings,
                                             const TaskContext& task) {
  Offsets awaited;
  for (const auto& [partition, at] : position.partitions) {
    if (at.last) awaited[static_cast<std::int32_t>(partition)] = at.last->offset;
  }
  if (awaited.empty()) return {};

  // It has a client of its own, so that what it fetches cannot reach the job.
  KafkaClient client{settings,
                     KafkaRole::Consumer,
                     [&task] { return task.jobFailed(); },
                     {{"auto.offset.reset", "error"}, {"queued.min.messages", "1"}}};
  const KafkaOwned<rd_kafka_queue_t> queue{rd_kafka_queue_get_consumer(client.handle())};
  client.assign(awaited);
  std::vector<std::int32_t> replaced;
  client.patience().persist([&](Duration wait) {
    while (!awaited.empty()) {
      const KafkaOwned<rd_kafka_message_t> first{
          rd_kafka_consume_queue(queue.get(), inMilliseconds(wait))};
      if (!first) throw Outage{client.explain("a partition gives no message")};
      if (awaited.erase(first->partition) == 0) continue;
      client.unassign(first->partition);
      if (first->err != RD_KAFKA_RESP_ERR_NO_ERROR) continue;
      const Landmark found = landmarkOf(*first);
      const std::optional<Landmark>& known = position.partitions.at(first->partition).last;
      if (known && found.offset == known->offset && found.time != known->time)
        replaced.push_back(first->partition);
    }
  });
  return replaced;
}

}  // namespace osprey::detail
