// Converts between Avro's schemas and `DataType`.
#pragma once

#include <array>

#include "avro_schema.hpp"

namespace osprey::detail {

/// A logical type's name is one of these with a unit, as in `timestamp-micros`. Avro's own
/// `duration` counts months, so the last is Osprey's, and other programs see a `long`.
inline constexpr std::array<std::pair<std::string_view, DataKind>, 4> avroTimeTypes{
    {{"timestamp", DataKind::Time},
     {"local-timestamp", DataKind::LocalTime},
     {"time", DataKind::TimeOfDay},
     {"duration", DataKind::Duration}}};
inline constexpr std::array<std::pair<std::string_view, std::int64_t>, 3> avroTimeUnits{
    {{"millis", 1'000'000}, {"micros", 1000}, {"nanos", 1}}};

/// Holds the name of a field that Avro does not allow.
inline constexpr const char* originalNameAttribute = "osprey.name";

/// A union of several types, and a record within itself, are text.
DataType dataTypeOfAvro(AvroType& type);

/// Returns the JSON of a schema. A record at its root is called `name`.
std::string avroSchemaFor(const DataType& type, const std::string& name);

}  // namespace osprey::detail
