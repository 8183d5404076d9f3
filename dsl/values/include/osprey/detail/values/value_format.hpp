// How the numbers, times and durations of one input are written.
#pragma once

#include <optional>
#include <osprey/core/time.hpp>
#include <string>

namespace osprey {

/// How to read a date such as 03/04/2024.
enum class DateOrder : std::uint8_t { DayFirst, MonthFirst };

namespace detail {

struct ValueFormat {
  std::optional<char> decimalMark{};
  std::optional<DateOrder> dateOrder{};
  std::optional<std::string> timeFormat{};
  std::optional<std::string> timeZone{};
  std::optional<Duration> epochUnit{};
  std::optional<Duration> durationUnit{};
  /// The decimal mark that is assumed in `1.234` or `1,234`, if `decimalMark` gives none.
  char defaultDecimalMark = '.';
  /// The type that an input such as Parquet has given a value, as in `decimal(10,2)`. An output
  /// with types gives it the same.
  std::optional<std::string> declaredType{};

  [[nodiscard]] char likelyDecimalMark() const { return decimalMark.value_or(defaultDecimalMark); }
  /// Takes each option that is set in `other`.
  void override(const ValueFormat& other);
  /// Throws `UsageError` if an option is wrong.
  void check() const;
};

inline char defaultDecimalMarkFor(char separator) { return separator == ';' ? ',' : '.'; }

/// Identifies a format within one process, so that each value can carry its format in two bytes.
/// The default format has the id 0. Any thread may call the functions below.
using FormatId = std::uint16_t;

/// Throws `Error` if the process has already met 4,096 other formats.
FormatId idOfFormat(const ValueFormat& format);
const ValueFormat& formatWithId(FormatId id);

/// The bytes that stand for a format in a checkpoint, or in another process.
std::string_view encodedFormat(FormatId id);
/// Throws `Error` if the bytes are not those of a valid format.
FormatId decodeFormat(std::string_view bytes);

/// Returns text such as ` (or -D osprey.read.encoding=latin1)`. It follows the advice to call an
/// option, for someone who runs the program and cannot change its code.
std::string configKeyHint(std::string_view setting);

}  // namespace detail
}  // namespace osprey
