// One librdkafka handle, with the requests that it can send to the brokers.
#pragma once

#include <atomic>
#include <mutex>
#include <osprey/kit/retry_policy.hpp>

#include "handles.hpp"
#include "kafka_settings.hpp"

namespace osprey::detail {

/// Throws `UsageError` if librdkafka does not accept the name or the value of a property.
void checkProperties(const KafkaProperties& properties);
bool isProperty(const std::string& name);
/// Returns the value that `properties` give to `name`, or else `fallback`. librdkafka applies the
/// properties, so all its aliases count, and the value has librdkafka's spelling.
std::string valueOfProperty(const KafkaProperties& properties, const std::string& name,
                            const std::string& fallback);

struct MissingTopic : Error {
  using Error::Error;
};

/// A request that fails is retried until the time-out, and then throws `Error`. Thread-safe.
class KafkaClient {
 public:
  /// `settings` must outlive the client. It stops waiting for the brokers once `givesUp` returns
  /// true.
  KafkaClient(const KafkaSettings& settings, KafkaRole role, std::function<bool()> givesUp,
              const KafkaProperties& more = {});
  KafkaClient(const KafkaClient&) = delete;
  KafkaClient& operator=(const KafkaClient&) = delete;
  ~KafkaClient() = default;

  [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }
  /// Only a producer has one.
  [[nodiscard]] rd_kafka_topic_t* topic() const { return topic_.get(); }
  [[nodiscard]] const KafkaSettings& settings() const { return *settings_; }
  [[nodiscard]] PartitionIds& ids() const { return *settings_->ids; }
  [[nodiscard]] const RetryPolicy& retryPolicy() const { return retryPolicy_; }
  /// Returns the value of a librdkafka property that this client uses.
  [[nodiscard]] std::string property(const char* name) const;
  [[nodiscard]] std::int64_t number(const char* name) const { return std::stoll(property(name)); }

  /// Covers the topics of the settings, or those that match their pattern now. Throws
  /// `MissingTopic`.
  PartitionCounts partitionCounts();
  /// Returns the first offset of each partition at or after a time in milliseconds. The time may
  /// also be librdkafka's `BEGINNING` or `END`, where the end is that of committed data. For a time
  /// after the last message, the result is the constant `END`.
  Offsets offsetsAt(const Offsets& times);
  /// Returns the consumer group's committed offsets. A partition that has none is left out.
  Offsets committed(const Offsets& partitions);

  /// Makes a consumer start to fetch each partition at the given offset.
  void assign(const Offsets& partitions) const;
  void unassign(PartitionId partition) const;

  /// Runs librdkafka's callbacks. Throws `Error` if the first login has been refused.
  void poll(Duration wait = {});
  /// Returns `failure` followed by the last connection error, which says more than a time-out does.
  [[nodiscard]] std::string explain(std::string_view failure) const;

  /// `poll` calls this with the report of each message that a producer has sent.
  void onDelivery(std::function<void(const rd_kafka_message_t&)> report) {
    deliveryCallback_ = std::move(report);
  }
  /// Returns the time until which a broker throttles this producer to keep it within a quota.
  [[nodiscard]] std::chrono::steady_clock::time_point throttledUntil() const {
    return throttledUntil_;
  }

 private:
  using OffsetRequest = rd_kafka_resp_err_t (*)(rd_kafka_t*, rd_kafka_topic_partition_list_t*, int);

  std::int32_t partitionCount(const std::string& name);
  PartitionCounts matchingTopics();
  [[nodiscard]] KafkaPtr<rd_kafka_topic_t> openTopic(const std::string& name) const;
  Offsets requestOffsets(OffsetRequest request, const Offsets& partitions);
  /// Throws `Outage` for an error that may be temporary, and `Error` for any other.
  void check(rd_kafka_resp_err_t status, std::string_view name);
  static void handleError(rd_kafka_t* handle, int code, const char* reason, void* client);
  static void handleDelivery(rd_kafka_t* handle, const rd_kafka_message_t* message, void* client);
  static void handleThrottle(rd_kafka_t* handle, const char* broker, std::int32_t id,
                             int milliseconds, void* client);
  /// Returns an empty string, unless this version of librdkafka is a known cause of refused logins.
  [[nodiscard]] std::string loginAdvice() const;

  const KafkaSettings* settings_;
  RetryPolicy retryPolicy_;
  // Only a producer uses the next two members, and only one thread polls a producer.
  std::function<void(const rd_kafka_message_t&)> deliveryCallback_;
  std::chrono::steady_clock::time_point throttledUntil_;
  std::atomic<bool> hasConnected_ = false;

  mutable std::mutex mutex_;  // guards this group
  std::string lastConnectionError_;
  std::string loginError_;

  KafkaPtr<rd_kafka_t> handle_;
  KafkaPtr<rd_kafka_topic_t> topic_;
};

}  // namespace osprey::detail
