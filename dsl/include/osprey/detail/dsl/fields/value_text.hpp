// Writes a value as text, as JSON, or as a key.
#pragma once

#include <osprey/detail/dsl/fields/value.hpp>

namespace osprey::detail {

/// How a changelog's key of one null is spelt outside the job, where it must differ from empty
/// text.
inline constexpr std::string_view nullKey = "\\N";

std::string_view convertToText(const Value& value, std::string& scratch);

/// Whether the value's own text is its `plainText`.
inline bool isPlainText(const Value& value) {
  using enum Value::Kind;
  return value.kind == Cell || value.kind == String || value.kind == Number ||
         value.kind == QuotedCell || value.kind == Text;
}

/// Returns text without quotes or escapes, and any other value as it is written to a file. Null
/// gives an empty text. The result may be in `scratch`.
inline std::string_view plainText(const Value& value, std::string& scratch) {
  return isPlainText(value) ? value.text() : convertToText(value, scratch);
}
std::string plainText(const Value& value);

/// Describes a value for a message, as in `the text 'abc'`.
std::string describeValue(const Value& value);

/// Whether a cell is a number to someone who knows nothing of its column. `007`, `+4930123` and
/// `12e34` are more likely to be ids, which a conversion would damage.
bool looksLikeNumber(std::string_view cell);

/// Returns a `Number` with the same digits for a `Cell` that looks like a number, with a point or
/// with its format's decimal comma. Returns any other value unchanged. The result may point into
/// `scratch`.
Value numberIfCellIsOne(const Value& value, std::string& scratch);

void appendJsonValue(std::string& out, const Value& value);

/// Whether a text that starts like this may be the same key as a value that is not text.
inline bool mayBeTypedKey(std::string_view text) {
  if (text.empty()) return false;
  const char first = text.front();
  return (first >= '0' && first <= '9') || first == '-' || text == "true" || text == "false" ||
         text == "NaN" || text == "Infinity";
}

/// Returns the one value that stands for all that are the same key as this. So the text `20`, the
/// text `20.0` and the number 20.0 give the integer 20, while `020` stays text. The result is not
/// `isAsWritten`, and may point into `scratch`.
Value canonicalValue(const Value& value, std::string& scratch);

}  // namespace osprey::detail
