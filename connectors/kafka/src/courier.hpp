// Delivers one writer's parcels exactly once.
//
// librdkafka cannot take up a transaction that a dead process left open. So a parcel waits in the
// checkpoint, and is then sent in one transaction together with a marker: its number, as the offset
// of a consumer group that has the writer's name. Whoever is in doubt takes over the transactional
// id, which ends any open transaction and shuts its owner out, and then reads the marker.
#pragma once

#include "producer.hpp"

namespace osprey::detail {

class Courier {
 public:
  /// `task` must outlive it.
  Courier(KafkaSettings settings, const TaskContext& task, std::string writer);
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  ~Courier() { dismiss(); }

  /// For a parcel of this run, which no one has tried to send.
  void deliver(const Parcel& parcel) { persist(parcel, Doubt::None); }
  /// For a parcel from a checkpoint.
  void redeliver(const Parcel& parcel) { persist(parcel, Doubt::Old); }

  [[nodiscard]] KafkaProducer& producer();

 private:
  /// Since when it may have been committed. Markers expire, so an old one's absence proves nothing.
  enum class Doubt : std::uint8_t { None, Recent, Old };

  void persist(const Parcel& parcel, Doubt doubt);
  bool wasCommitted(const Parcel& parcel, Doubt doubt);
  void transact(const Parcel& parcel);
  void step(const std::function<rd_kafka_error_t*(rd_kafka_t*, int milliseconds)>& call);
  void dismiss() noexcept;

  KafkaSettings settings_;
  const TaskContext* task_;
  std::string writer_;
  std::unique_ptr<KafkaProducer> producer_;
  bool inTransaction_ = false;
};

}  // namespace osprey::detail
