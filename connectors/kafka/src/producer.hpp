// Sends messages to a topic, and knows whether each has arrived.
#pragma once

#include <osprey/kafka/write_kafka.hpp>

#include "client.hpp"

namespace osprey::detail {

/// This producer has failed, and a new one might not.
struct ProducerFailure : Error {
  using Error::Error;
};

/// The broker would refuse a message from any producer.
struct Rejection : Error {
  using Error::Error;
};

/// Once a message could not be delivered, each call throws `Error`.
class KafkaProducer {
 public:
  /// Waits for the brokers to show the topic. The arguments but the last must outlive it.
  KafkaProducer(const KafkaSettings& settings, const TaskContext& task,
                const KafkaProperties& more = {});
  KafkaProducer(const KafkaProducer&) = delete;
  KafkaProducer& operator=(const KafkaProducer&) = delete;
  ~KafkaProducer();

  /// Waits if the queue is full.
  void send(const OutgoingMessage& message);
  void check(Duration wait = {});
  /// Waits until all that was sent has arrived.
  void drain();
  /// Throws `Error` if librdkafka would not take the message.
  void checkSize(const OutgoingMessage& message) const;

  [[nodiscard]] KafkaClient& client() { return client_; }

 private:
  [[noreturn]] void fail(rd_kafka_resp_err_t status) const;

  const TaskContext* task_;
  KafkaClient client_;
  std::size_t mostBytes_;
};

}  // namespace osprey::detail
