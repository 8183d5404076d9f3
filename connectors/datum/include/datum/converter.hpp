// Converts a scalar to the type of the field that it is written to.
#pragma once

#include <osprey/detail/dsl/fields/value_reader.hpp>

#include "datum/datum.hpp"

namespace osprey::detail {

/// Only one thread may call it. A call throws `DecodeError` if the value does not fit the type, and
/// must not be given a null.
class DatumConverter {
 public:
  /// For a boolean, an integer, a decimal, a date, a time or a duration. Returns the number that is
  /// stored: the unscaled decimal, the days of a date, or the ticks of a time. A time that is finer
  /// than the tick is rounded down.
  Int128 toInteger(const Datum& datum, const DataType& type);
  /// For a date, a time or a duration.
  Int128 toNanoseconds(const Datum& datum, DataKind kind);
  /// For a `float` or a `double`.
  static double toReal(const Datum& datum, const DataType& type);
  /// For text or bytes. The result is valid until the next call.
  std::string_view toText(const Datum& datum, const DataType& type);

  /// Only checks that a scalar fits.
  void check(const Datum& datum, const DataType& type);

 private:
  ValueReader reader_;
  ValueReader localReader_{{.timeZone = "UTC"}};  // the source's zone must not move a local time
  std::string scratch_;
};

}  // namespace osprey::detail
