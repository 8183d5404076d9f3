// Decodes a Kafka message into a record, or reports it as a bad record.
#pragma once

#include <osprey/kafka/read_kafka.hpp>

#include "datum/datum_reader.hpp"
#include "kafka/registry_format.hpp"

namespace osprey::detail {

class RecordDecoder final : private Decoder, private MessageParts {
 public:
  /// `options` and `decoding` must outlive the decoder. Throws `UsageError` if the record type
  /// cannot be read in the chosen format.
  RecordDecoder(const KafkaReadOptions& options, const KafkaDecoding& decoding,
                const RegistrySettings& registry);
  ~RecordDecoder() override = default;

  /// `source` names the message's partition, and `times` are that partition's.
  void emitRecord(RecordOutput& output, const KafkaMessage& message, std::string_view source,
                  PreviousTimes& times);

 private:
  bool decode(std::string_view text, void* record) override;
  bool hasValue() override;
  void readValue(void* value) override;
  void readKey(const Schema& schema, void* key) override;
  void readPlainValue(std::string_view bytes, void* value);
  void readKeyOrThrow(std::string_view bytes, const Schema& schema, void* key);

  const KafkaReadOptions* options_;
  const KafkaDecoding* decoding_;
  // For text, JSON and binary.
  std::unique_ptr<Decoder> plainValues_;
  std::unique_ptr<Decoder> plainKeys_;
  // For Avro, Protobuf and Debezium.
  std::unique_ptr<MessageParser> values_;
  std::unique_ptr<MessageParser> keys_;
  DatumReader valueReader_;
  ReadOptions keyOptions_;
  PreviousTimes timesOfKeys_;
  DatumReader keyReader_;

  const KafkaMessage* message_ = nullptr;
  const Datum* row_ = nullptr;  // of Debezium's event, once `hasValue` has found it
};

}  // namespace osprey::detail
