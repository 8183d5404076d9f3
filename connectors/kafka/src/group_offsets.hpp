// Commits a task's offsets to its consumer group, for those who watch the lag. Nothing in the job
// depends on them, so it does not wait, and a failure is a warning.
#pragma once

#include "client.hpp"

namespace osprey::detail {

class GroupOffsets {
 public:
  /// `client` must outlive it.
  explicit GroupOffsets(const KafkaClient& client);

  void commit(const Offsets& offsets);
  /// Waits a few seconds at most for those that are on their way.
  void settle();

 private:
  static void hear(rd_kafka_t* handle, rd_kafka_resp_err_t status,
                   rd_kafka_topic_partition_list_t* offsets, void* group);
  void fail(rd_kafka_resp_err_t status);

  const KafkaClient* client_;
  KafkaOwned<rd_kafka_queue_t> answers_;
  Offsets sent_;
  std::size_t awaited_ = 0;
  bool warned_ = false;
};

}  // namespace osprey::detail
