#include "record_decoder.hpp"

#include <osprey/detail/kit/formats/message_decoder.hpp>

#include "debezium.hpp"

namespace osprey::detail {
namespace {

/// `rename` names columns, which a key from Debezium has too. The other options are for values.
ReadOptions optionsForKeys(const ReadOptions& options, bool isDebezium) {
  ReadOptions keys = isDebezium ? options : ReadOptions{};
  keys.usedFields.reset();
  return keys;
}

/// After the schema's id, Protobuf has the index of its message, which is 0 for the first one.
DecodeError framedMessageError(std::string_view bytes) {
  const std::string_view body = bytes.substr(5);
  const bool isJson = body.starts_with('{') && body.ends_with('}');
  const bool isProtobuf = body.starts_with('\0') && (body.size() == 1 || body[1] >= 8);
  return DecodeError{
      "it starts with the id {} of a schema in a registry, so it is probably {}", schemaIdOf(bytes),
      isJson       ? "JSON with a JSON Schema: use decode, and leave out the first five bytes"
      : isProtobuf ? "Protobuf, or else Avro: choose the format protobuf or avro"
                   : "Avro, or else Protobuf: choose the format avro or protobuf"};
}

}  // namespace

RecordDecoder::RecordDecoder(const KafkaReadOptions& options, const KafkaDecoding& decoding,
                             const RegistrySettings& registry)
    : options_{&options},
      decoding_{&decoding},
      valueReader_{options, previousTimes},
      keyOptions_{optionsForKeys(options, decoding.isDebezium)},
      keyReader_{keyOptions_, timesOfKeys_} {
  if (decoding.isDebezium && (decoding.custom || decoding.payload.schema == nullptr ||
                              decoding.payload.schema->isScalar())) {
    throw UsageError{
        "debezium reads a row into a Record, or a struct with OSPREY_FIELDS, and cannot follow "
        "decode"};
  }
  if (decoding.custom) return;
  if (const auto& format = options.kafka.registryFormat) {
    values_ = format->valueParser(registry, decoding.registryPayload, options);
    keys_ = format->keyParser(registry, keyOptions_);
  } else if (decoding.isDebezium) {
    values_ = connectJsonParser(options);
    keys_ = connectJsonParser(keyOptions_);
  } else {
    plainValues_ = messageDecoder(options, decoding.payload, "readKafka");
  }
}

void RecordDecoder::emitRecord(RecordOutput& output, const KafkaMessage& message,
                               std::string_view source, PreviousTimes& times) {
  const RecordLocation place{source, static_cast<std::uint64_t>(message.offset()), "offset"};
  message_ = &message;
  PreviousTimes& own = plainValues_ ? plainValues_->previousTimes : previousTimes;
  std::swap(own, times);
  deliverMessage(output, *this, place, message.value().value_or(""), options_->maxRecordBytes);
  std::swap(own, times);
}

bool RecordDecoder::decode(std::string_view text, void* record) {
  if (decoding_->isDebezium && !options_->kafka.registryFormat && isFramed(text))
    throw framedMessageError(text);
  decoding_->fill(*message_, *this, record);
  return true;
}

bool RecordDecoder::hasValue() {
  const std::optional<std::string_view> bytes = message_->value();
  if (!bytes || !decoding_->isDebezium) return bytes.has_value();
  row_ = rowAfter(values_->parse(message_->topic(), *bytes));
  return row_ != nullptr;
}

void RecordDecoder::readValue(void* value) {
  if (decoding_->custom) {
    try {
      return decoding_->custom(*message_, value);
    } catch (const std::exception& error) {
      throw DecodeError{"{}", error.what()};
    }
  }
  const std::optional<std::string_view> bytes = message_->value();
  if (!bytes)
    throw DecodeError{"it is a tombstone, with no value: read a std::optional to take those"};
  if (plainValues_) return readPlainValue(*bytes, value);
  const PayloadType& type = decoding_->registryPayload;
  if (type.asProtobuf != nullptr) return values_->parseInto(*bytes, *type.asProtobuf(value));
  if (decoding_->isDebezium) return readRow(*row_, valueReader_, *type.schema, value);
  valueReader_.read(values_->parse(message_->topic(), *bytes), *type.schema, value);
}

void RecordDecoder::readPlainValue(std::string_view bytes, void* value) {
  try {
    // A file source would skip such a line.
    if (!plainValues_->decode(bytes, value)) throw DecodeError{"its value is blank"};
  } catch (const DecodeError&) {
    if (options_->format != Format::Binary && isFramed(bytes)) throw framedMessageError(bytes);
    throw;
  }
}

void RecordDecoder::readKey(const Schema& schema, void* key) {
  const std::optional<std::string_view> bytes = message_->key();
  if (!bytes) {
    throw DecodeError{
        "it has no key, which a changelog needs{}",
        decoding_->isDebezium ? ": the table has no primary key, or has been truncated" : ""};
  }
  try {
    readKeyOrThrow(*bytes, schema, key);
  } catch (const DecodeError& error) {
    throw DecodeError{"its key {} cannot be read: {}", quoteForMessage(*bytes), error.describe()};
  }
}

void RecordDecoder::readKeyOrThrow(std::string_view bytes, const Schema& schema, void* key) {
  if (keys_ && isFramed(bytes) == (options_->kafka.registryFormat != nullptr)) {
    const Datum& parsed = keys_->parse(message_->topic(), bytes);
    return readColumnsOfKey(parsed, keyReader_, schema, key);
  }
  if (!plainKeys_) plainKeys_ = textOrJsonDecoder(schema, keyOptions_);
  if (!plainKeys_->decode(bytes, key)) throw DecodeError{"is empty"};
}

}  // namespace osprey::detail
