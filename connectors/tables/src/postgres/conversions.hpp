// Converts the values that PostgreSQL would read differently from Osprey.
#pragma once

#include <osprey/detail/values/times.hpp>
#include <osprey/kit/schema.hpp>

#include "postgres/catalog.hpp"

namespace osprey::detail::postgres {

/// Only one thread may call it.
class CellConverter {
 public:
  /// `format` is that of the times in the fields of records.
  explicit CellConverter(ValueFormat format);

  /// Changes `json` to what the column's type needs. `isField` says that it is from a record, and
  /// not from a member of a struct. Throws `DecodeError`.
  void convert(std::string& json, const Column& column, bool isField);

 private:
  TimeParser instants_;
  TimeParser localTimes_;
};

/// Returns Osprey's JSON for the hexadecimal JSON of a `bytea`. `schema` is null for a record's
/// field.
std::string jsonOfBytes(std::string_view cell, const Schema* schema);

/// Returns the cell of a `timestamptz`, with the ends of `Timestamp` in place of its infinities.
std::string_view withoutInfinity(std::string_view cell);

std::string jsonString(std::string_view text);

}  // namespace osprey::detail::postgres
