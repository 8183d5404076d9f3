#include "postgres/conversions.hpp"

#include <absl/strings/escaping.h>
#include <fmt/ranges.h>

#include <boost/algorithm/hex.hpp>
#include <osprey/detail/kit/scalars.hpp>
#include <osprey/detail/values/json_tokens.hpp>
#include <osprey/kit/decode_error.hpp>

#include "postgres/byte_escapes.hpp"

namespace osprey::detail::postgres {
namespace {

/// The ends of `Timestamp`, which bound a window that never closes, and what PostgreSQL has for
/// them.
constexpr std::array<std::pair<std::string_view, std::string_view>, 2> infinities{
    {{R"("2262-04-11T23:47:16.854775807Z")", R"("infinity")"},
     {R"("1677-09-21T00:12:43.145224192Z")", R"("-infinity")"}}};

ValueFormat withoutZone(ValueFormat format) {
  format.timeZone.reset();
  return format;
}

std::string contentOf(const std::string& json) {
  std::string text;
  appendUnescaped(text, std::string_view{json}.substr(1, json.size() - 2));
  return text;
}

/// A struct has bytes as a string or a list of numbers, and a record has them as base64.
std::string hexOfBytes(const std::string& json, bool isField) {
  std::string bytes;
  if (json.front() == '[') {
    JsonTokens{}.parse(json).forEachItem([&](const JsonToken& item) {
      const std::optional<std::uint8_t> byte = parseExactly<std::uint8_t>(item.text);
      if (!byte) throw DecodeError{"is not a list of bytes"};
      bytes += static_cast<char>(*byte);
    });
  } else if (const std::string text = json.front() == '"' ? contentOf(json) : json; !isField) {
    bytes = bytesOfUtf8(unescapeBytes(text, Spelling::Plain));
  } else if (!absl::Base64Unescape(text, &bytes)) {
    throw DecodeError{"is not base64, which is how a field holds bytes"};
  }
  return jsonString("\\x" + boost::algorithm::hex(bytes));
}

std::string secondsOf(Int128 span) {
  const Int128 size = span < 0 ? -span : span;
  return fmt::format("\"{}{}.{:09} seconds\"", span < 0 ? "-" : "", size / nanosecondsInSecond,
                     size % nanosecondsInSecond);
}

bool isJsonOfParts(const std::string& text) {
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  try {
    JsonTokens{}.parse(text).validate();
    return true;
  } catch (const DecodeError&) {
    return false;
  }
}

}  // namespace

CellConverter::CellConverter(ValueFormat format)
    : instants_{format}, localTimes_{withoutZone(std::move(format))} {}

void CellConverter::convert(std::string& json, const Column& column, bool isField) {
  const std::string& type = column.type;
  const bool isString = json.front() == '"';
  const bool isTime = (type.starts_with("timestamp") || type == "date") && !type.ends_with(']');
  for (const auto& [end, infinity] : infinities) {
    if (type == timeType && json == end) json = infinity;
  }
  if (type == "bytea" && json != "null") {
    json = hexOfBytes(json, isField);
  } else if (isString && type == "interval" && json.ends_with("s\"") &&
             json.find_first_of(" :") == std::string::npos) {
    json = secondsOf(readDuration(contentOf(json), {}));
  } else if (isString && isField && (type == "json" || type == "jsonb")) {
    // Debezium, among others, sends a JSON column as text.
    if (std::string text = unescapeBytes(contentOf(json), Spelling::Plain); isJsonOfParts(text))
      json = escapeBytes(std::move(text), Spelling::Json);
  } else if (isString && isTime && !json.ends_with("infinity\"") && (isField || column.isKey)) {
    const Int128 time =
        (type.ends_with("with time zone") ? instants_ : localTimes_).read(contentOf(json)).time;
    if (column.isKey && time % 1000 != 0)
      throw DecodeError{"is a key, and is finer than the microseconds that PostgreSQL keeps"};
    const Int128 microseconds = (time / 1000) - (time % 1000 < 0 ? 1 : 0);
    const Int128 fraction = ((microseconds % 1'000'000) + 1'000'000) % 1'000'000;
    std::string text;
    appendScalarText(text, {.kind = Schema::Kind::Time, .tick = 1000}, {microseconds - fraction});
    json = jsonString(text.insert(text.size() - 1, fmt::format(".{:06}", fraction)));
  }
}

std::string jsonOfBytes(std::string_view cell, const Schema* schema) {
  constexpr std::string_view start = R"("\\x)";
  const std::string bytes = boost::algorithm::unhex(
      std::string{cell.substr(start.size(), cell.size() - start.size() - 1)});
  if (schema == nullptr) return jsonString(absl::Base64Escape(bytes));
  if (schema->isScalar())
    return jsonString(
        escapeBytes(schema->isCharArray() ? utf8OfBytes(bytes) : bytes, Spelling::Plain));
  return fmt::format("[{}]",
                     fmt::join(std::vector<unsigned char>{bytes.begin(), bytes.end()}, ","));
}

std::string_view withoutInfinity(std::string_view cell) {
  for (const auto& [end, infinity] : infinities) {
    if (cell == infinity) return end;
  }
  return cell;
}

std::string jsonString(std::string_view text) {
  std::string json;
  appendJsonString(json, text);
  return json;
}

}  // namespace osprey::detail::postgres
