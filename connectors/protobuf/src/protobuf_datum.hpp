// Converts between a Protobuf message and a `Datum`, by reflection. A `Timestamp`, a `Duration` and
// a wrapper such as `Int64Value` are scalars.
#pragma once

#include "datum/converter.hpp"
#include "protobuf_binary.hpp"

namespace osprey::detail {

// These throw `DecodeError`.

void addMessage(DatumTree& tree, const pb::Message& message, std::string_view name = {});

/// `message` must be empty.
void fillMessage(pb::Message& message, const Datum& datum, DatumConverter& converter);

/// Returns the type of what `addMessage` gives for the field. A message within itself is text.
DataType dataTypeOfField(const pb::FieldDescriptor& field);

/// Whether the type is one of the wrappers, each of which has one field.
inline bool isWrapper(const pb::Descriptor& type) {
  return type.well_known_type() >= pb::Descriptor::WELLKNOWNTYPE_DOUBLEVALUE &&
         type.well_known_type() <= pb::Descriptor::WELLKNOWNTYPE_BOOLVALUE;
}

/// Returns `Time` or `Duration` for the types with seconds and nanoseconds, and otherwise `Struct`.
inline DataKind kindOfMessage(const pb::Descriptor& type) {
  if (type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_TIMESTAMP) return DataKind::Time;
  return type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_DURATION ? DataKind::Duration
                                                                          : DataKind::Struct;
}

}  // namespace osprey::detail
