// The type of a column or a field, in the terms that Avro, Protobuf and Parquet share.
#pragma once

#include <algorithm>
#include <osprey/detail/values/value_format.hpp>
#include <osprey/kit/schema.hpp>

namespace osprey::detail {

enum class DataKind : std::uint8_t {
  Null,
  Bool,
  Integer,
  Float,
  Double,
  Decimal,
  Text,
  Bytes,
  Date,
  Time,       ///< An instant.
  LocalTime,  ///< A date and a time with no zone.
  TimeOfDay,
  Duration,
  List,
  Map,
  Struct,
};

inline constexpr std::int64_t nanosecondsInDay = 86'400'000'000'000;

struct DataType {
  static constexpr int mostDigits = 38;

  DataKind kind = DataKind::Null;
  /// Only a field of a struct has one.
  std::string name{};
  bool nullable = true;
  /// It comes from the program or the user, so `widen` leaves it as it is.
  bool isFixed = false;

  int bits = 64;
  bool isSigned = true;
  /// A number has been seen that a `double` cannot hold.
  bool isLarge = false;
  /// For a `double`: each value was text, whose digits `precision` and `scale` would hold.
  bool isWrittenOut = false;
  int precision = mostDigits;
  int scale = 0;
  /// The unit of a time or a duration in nanoseconds: 1, 1,000 or 1,000,000.
  std::int64_t tick = 1000;
  /// A list's element, a map's key and value, or a struct's fields.
  std::vector<DataType> children{};

  [[nodiscard]] Int128 minimum() const { return isSigned ? -(Int128{1} << (bits - 1)) : 0; }
  [[nodiscard]] Int128 maximum() const { return (Int128{1} << (isSigned ? bits - 1 : bits)) - 1; }
};

/// Returns text such as `list<decimal(10,2)>`. docs/parquet.md lists the names.
std::string toText(const DataType& type);
/// Reads what `toText` writes. Throws `UsageError`.
DataType parseDataType(std::string_view text);

/// Returns the type of what `DatumWriter` makes of such a value. The type of a `Record` within it
/// is left for `widen` to find.
DataType dataTypeOf(const Schema& schema);

/// Returns the id of `format` with this as its `declaredType`, unless it has a decimal of more
/// than 38 digits.
FormatId formatWithType(ValueFormat format, const DataType& type);

}  // namespace osprey::detail
