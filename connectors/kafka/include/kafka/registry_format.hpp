// What Avro and Protobuf implement, to be a format of Kafka's source and sink.
#pragma once

#include <osprey/kafka/registry_formats.hpp>
#include <osprey/kit/retry_policy.hpp>

#include "datum/datum.hpp"

namespace osprey::detail {

/// The keys under `osprey.kafka.registry`.
struct RegistrySettings {
  /// It is empty if none is set.
  std::string url{};
  std::optional<std::string> caFile{};
  std::map<std::string, std::string> headers{};
  /// Whether a sink may register its schema.
  bool registers = true;
  /// Such as `osprey.kafka`.
  std::string section{};
  Duration timeout{};
  /// As in `RetryPolicy`.
  std::function<bool()> givesUp{};
};

/// Only one thread may call it. A call throws `DecodeError` for a bad message, and `Error` if the
/// registry fails.
class MessageParser {
 public:
  virtual ~MessageParser() = default;
  /// The result points into `bytes`, and is valid until the next call.
  virtual const Datum& parse(std::string_view topic, std::string_view bytes) = 0;
  /// Is called in place of `parse` for a generated class.
  virtual void parseInto(std::string_view /*bytes*/, google::protobuf::Message& /*message*/) {}
};

/// The format and the options must outlive what a call returns. Nothing is fetched before the first
/// message. A call throws `UsageError` if the type or the settings do not suit the format.
class RegistryFormat {
 public:
  virtual ~RegistryFormat() = default;
  virtual std::unique_ptr<MessageParser> valueParser(const RegistrySettings& registry,
                                                     const PayloadType& type,
                                                     const ReadOptions& options) const = 0;
  /// Each key is read by the schema that it names.
  virtual std::unique_ptr<MessageParser> keyParser(const RegistrySettings& registry,
                                                   const ReadOptions& options) const = 0;
  /// The function appends a record in Confluent's wire format. Only one thread may call it. It
  /// throws `DecodeError` if the record does not fit the schema, and `Error` if the registry fails.
  virtual EncodeFunction encoder(const RegistrySettings& registry, const PayloadType& type,
                                 const std::string& topic) const = 0;
};

/// Whether the bytes start as Confluent's wire format does: a zero, and a schema's id.
inline bool isFramed(std::string_view bytes) { return bytes.size() >= 5 && bytes.front() == 0; }

/// The bytes must be `isFramed`.
inline std::uint32_t schemaIdOf(std::string_view bytes) {
  std::uint32_t id = 0;
  for (const char byte : bytes.substr(1, 4)) id = (id << 8U) | static_cast<unsigned char>(byte);
  return id;
}

inline void appendFrame(std::string& out, std::uint32_t id) {
  out += '\0';
  for (const unsigned shift : {24U, 16U, 8U, 0U}) out += static_cast<char>(id >> shift);
}

}  // namespace osprey::detail
