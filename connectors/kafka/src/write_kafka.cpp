#include <fmt/format.h>

#include <random>

#include "direct_writer.hpp"
#include "transactional_writer.hpp"

namespace osprey::detail {

/// Writes one task's messages, directly or in transactions. Only the task's thread may call it.
class TopicWriter {
 public:
  /// The arguments must outlive it.
  TopicWriter(const KafkaSettings& settings, const TaskContext& task, bool eager)
      : settings_{&settings}, task_{&task} {
    if (eager) {
      direct_ = std::make_unique<DirectWriter>(settings, task);
      return;
    }
    std::random_device random;
    pending_ = {settings.topic, fmt::format("{}-sink-{:08x}{:08x}", settings.transactionPrefix,
                                            random(), random())};
    transactional_ = std::make_unique<TransactionalWriter>(settings, task, pending_.writer);
    // Commit an empty transaction to create the marker. A missing marker then never means that
    // nothing was committed.
    transactional_->commit(pending_);
  }

  void send(OutgoingMessage message) {
    producer().checkSize(message);  // a checkpoint with too large a message could not be resumed
    if (direct_) return direct_->send(message);
    const bool hadRoom = pendingBytes_ < settings_->buffer;
    pendingBytes_ += sizeof message + heapBytesOf(message);
    if (hadRoom && pendingBytes_ >= settings_->buffer) task_->requestCheckpoint();
    pending_.messages.push_back(std::move(message));
  }

  void flush() {
    if (direct_) direct_->check();
  }

  KafkaCommittable prepare() {
    if (direct_) direct_->drain();
    if (pending_.messages.empty()) return {};
    pendingBytes_ = 0;
    KafkaCommittable next{pending_.topic, pending_.writer,
                          pending_.before + std::ssize(pending_.messages)};
    return std::exchange(pending_, std::move(next));
  }

  void commit(const KafkaCommittable& committable) {
    if (committable.messages.empty()) return;
    if (committable.writer == pending_.writer) return transactional_->commit(committable);
    TransactionalWriter{*settings_, *task_, committable.writer}.recoverAndCommit(committable);
  }

 private:
  KafkaProducer& producer() { return direct_ ? direct_->producer() : transactional_->producer(); }

  const KafkaSettings* settings_;
  const TaskContext* task_;
  // Exactly one of these two is set.
  std::unique_ptr<DirectWriter> direct_;
  std::unique_ptr<TransactionalWriter> transactional_;
  KafkaCommittable pending_;
  std::size_t pendingBytes_ = 0;  // the size of the pending messages
};

void AnyKafkaSink::configure(Configurer& configurer) {
  if (!encode && !options_.kafka.registryFormat) {
    throw UsageError{
        "writeKafka cannot write this type in that format: JSON needs OSPREY_FIELDS, text() a type "
        "that prints, and binary() one that is encodable"};
  }
  settings_ = std::make_shared<KafkaSettings>(
      readKafkaSettings(options_.kafka, KafkaRole::Producer, configurer.config()));
  if (const auto& format = options_.kafka.registryFormat)
    format->encoder(settings_->registry, type_, settings_->topic);  // refuses what it cannot write
  configurer.kind("WriteKafkaProducer");
  if (options_.eager)
    configurer.promises(Guarantee::AtLeastOnce, "it does not wait for a checkpoint");
}

void AnyKafkaSink::setup(const TaskContext& task) {
  const bool eager =
      options_.eager || !task.checkpointed() || task.guarantee() == Guarantee::AtLeastOnce;
  writer_ = std::make_shared<TopicWriter>(*settings_, task, eager);
  if (!options_.kafka.registryFormat) return;
  RegistrySettings registry = settings_->registry;
  registry.givesUp = [&task] { return task.jobFailed(); };
  encode = [topic = settings_->topic,
            own = options_.kafka.registryFormat->encoder(registry, type_, settings_->topic)](
               std::string& out, const void* record) {
    try {
      own(out, record);
    } catch (const DecodeError& error) {
      throw Error{
          fmt::format("cannot write a record to the topic '{}': {}", topic, error.describe())};
    }
  };
}

void AnyKafkaSink::send(OutgoingMessage message) {
  if (message.time < Timestamp{}) throw Error{"a Kafka message cannot have a time before 1970"};
  writer_->send(std::move(message));
}

void AnyKafkaSink::flush() { writer_->flush(); }
KafkaCommittable AnyKafkaSink::prepare() { return writer_->prepare(); }
void AnyKafkaSink::commit(const KafkaCommittable& committable) { writer_->commit(committable); }

}  // namespace osprey::detail
