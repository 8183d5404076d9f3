// Ownership of librdkafka's objects, and its lists of offsets.
#pragma once

#include <librdkafka/rdkafka.h>

#include <map>
#include <memory>
#include <osprey/core/time.hpp>
#include <span>
#include <string>

namespace osprey::detail {

struct KafkaDeleter {
  void operator()(rd_kafka_t* it) const;
  void operator()(rd_kafka_conf_t* it) const { rd_kafka_conf_destroy(it); }
  void operator()(rd_kafka_topic_t* it) const { rd_kafka_topic_destroy(it); }
  void operator()(rd_kafka_queue_t* it) const { rd_kafka_queue_destroy(it); }
  void operator()(rd_kafka_error_t* it) const { rd_kafka_error_destroy(it); }
  void operator()(rd_kafka_event_t* it) const { rd_kafka_event_destroy(it); }
  void operator()(rd_kafka_AdminOptions_t* it) const { rd_kafka_AdminOptions_destroy(it); }
  void operator()(rd_kafka_ConfigResource_t* it) const { rd_kafka_ConfigResource_destroy(it); }
  void operator()(rd_kafka_message_t* it) const { rd_kafka_message_destroy(it); }
  void operator()(rd_kafka_headers_t* it) const { rd_kafka_headers_destroy(it); }
  void operator()(const rd_kafka_metadata_t* it) const { rd_kafka_metadata_destroy(it); }
  void operator()(rd_kafka_topic_partition_list_t* it) const {
    rd_kafka_topic_partition_list_destroy(it);
  }
  void operator()(rd_kafka_consumer_group_metadata_t* it) const {
    rd_kafka_consumer_group_metadata_destroy(it);
  }
};

template <class T>
using KafkaPtr = std::unique_ptr<T, KafkaDeleter>;

/// See `PartitionIds`.
using PartitionId = std::uint64_t;
/// Maps a topic to the number of its partitions.
using PartitionCounts = std::map<std::string, std::int32_t>;
/// Maps a partition to an offset, or in a request to a timestamp.
using Offsets = std::map<PartitionId, std::int64_t>;

inline std::span<const rd_kafka_topic_partition_t> entriesOf(
    const rd_kafka_topic_partition_list_t& list) {
  return {list.elems, static_cast<std::size_t>(list.cnt)};
}

inline int inMilliseconds(Duration span) {
  return static_cast<int>(span / std::chrono::milliseconds{1});
}

}  // namespace osprey::detail
