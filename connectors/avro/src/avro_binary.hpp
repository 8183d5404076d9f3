// Avro's binary encoding.
#pragma once

#include "avro_schema.hpp"
#include "datum/converter.hpp"

namespace osprey::detail {

/// Adds the value to the tree, which then points into `bytes` and the schema. Throws `DecodeError`
/// unless the bytes are exactly one value of the type.
void decodeAvro(std::string_view bytes, const AvroType& type, DatumTree& tree);

/// Throws `DecodeError` if the value does not fit the type, and `out` then has a part of it.
void appendAvro(std::string& out, const Datum& datum, AvroType& type, DatumConverter& converter);

void appendAvroLong(std::string& out, std::int64_t number);
void appendAvroBytes(std::string& out, std::string_view bytes);
void appendAvroReal(std::string& out, double number, bool isFloat);

}  // namespace osprey::detail
