#include "datum/datum_text.hpp"

#include <absl/strings/escaping.h>

#include <cmath>
#include <osprey/config/error.hpp>
#include <osprey/detail/kit/scalars.hpp>

namespace osprey::detail {
namespace {

std::string scalarText(Schema::Kind kind, const Scalar& value, std::int64_t tick = 1) {
  std::string text;
  try {
    appendScalarText(text, {.kind = kind, .tick = tick}, value);
  } catch (const Error&) {
    throw DecodeError{"is a time that is not between the years 0 and 9999"};
  }
  return text;
}

std::string textOfTime(Int128 time) {
  // Before the range of a `Timestamp`, only whole seconds can be formatted.
  const Int128 fraction =
      ((time % nanosecondsInSecond) + nanosecondsInSecond) % nanosecondsInSecond;
  if (time == static_cast<std::int64_t>(time) || time > 0 || fraction == 0)
    return scalarText(Schema::Kind::Time, {time});
  std::string text = scalarText(Schema::Kind::Time, {time - fraction});
  return text.insert(text.size() - 1, fmt::format(".{:09}", fraction));
}

}  // namespace

std::string textOf(const Datum& datum) {
  using Kind = Schema::Kind;
  constexpr std::size_t dateLength = 11;
  std::string text;
  // clang-format off
  switch (datum.kind) {
    case DataKind::Null: return text;
    case DataKind::Bool: return datum.integer != 0 ? "true" : "false";
    case DataKind::Integer: return fmt::to_string(datum.integer);
    case DataKind::Float: return scalarText(Kind::Float, {.real = datum.real});
    case DataKind::Double: appendReal(text, datum.real); return text;
    case DataKind::Decimal: case DataKind::Text: return std::string{datum.text};
    case DataKind::Bytes: return absl::Base64Escape({datum.text.data(), datum.text.size()});
    case DataKind::Date: return scalarText(Kind::Time, {datum.integer / nanosecondsInDay}, nanosecondsInDay);
    case DataKind::Time: return textOfTime(datum.integer);
    case DataKind::Duration: return scalarText(Kind::IntegerDuration, {datum.integer});
    case DataKind::LocalTime: case DataKind::TimeOfDay: break;
    default: appendJson(text, datum); return text;
  }
  // clang-format on
  if (datum.kind == DataKind::TimeOfDay && datum.integer == nanosecondsInDay) return "24:00:00";
  text = textOfTime(datum.integer);
  text.pop_back();  // the zone
  return datum.kind == DataKind::LocalTime ? text : text.substr(dateLength);
}

void appendJson(std::string& out, const Datum& datum) {
  if (datum.kind == DataKind::Text) return appendJsonString(out, datum.text);
  if (datum.isScalar()) {
    if (datum.kind > DataKind::Text || !std::isfinite(datum.real))
      return appendJsonString(out, textOf(datum));
    const std::size_t start = out.size();
    out += datum.isNull() ? "null" : textOf(datum);
    if (datum.kind == DataKind::Float || datum.kind == DataKind::Double) markAsReal(out, start);
    return;
  }
  out += datum.hasMembers() ? '{' : '[';
  for (const Datum& child : datum) {
    if (&child != &datum + 1) out += ',';
    if (datum.hasMembers()) {
      appendJsonString(out, child.name);
      out += ':';
    }
    appendJson(out, child);
  }
  out += datum.hasMembers() ? '}' : ']';
}

void addJson(DatumTree& tree, const JsonToken& token, std::string_view name) {
  const auto stringOf = [&tree](const JsonToken& string) {
    if (string.kind == JsonToken::Kind::String) return string.text;
    std::string scratch;
    return tree.keep(std::string{string.string(scratch)});
  };
  if (token.isString())
    return tree.add({.kind = DataKind::Text, .text = stringOf(token), .name = name});
  if (token.kind == JsonToken::Kind::Array) {
    return tree.addParent({.kind = DataKind::List, .name = name}, [&] {
      token.forEachItem([&](const JsonToken& item) { addJson(tree, item); });
    });
  }
  if (token.kind == JsonToken::Kind::Object) {
    return tree.addParent({.kind = DataKind::Struct, .name = name}, [&] {
      token.forEachMember([&](const JsonToken& key, const JsonToken& value) {
        addJson(tree, value, stringOf(key));
      });
    });
  }
  token.validate();
  if (token.is("null")) return tree.add({.name = name});
  if (token.is("true") || token.is("false"))
    return tree.add({.kind = DataKind::Bool, .integer = token.is("true") ? 1 : 0, .name = name});
  if (isJsonNumber(token.text))
    return tree.add(
        {.kind = DataKind::Decimal, .isLiteral = true, .text = token.text, .name = name});
  tree.add({.kind = DataKind::Double,
            .real = parseExactly<double>(token.text).value_or(0),
            .name = name});
}

std::string decodeBase64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes))
    throw DecodeError{"is not base64, which is how text holds bytes"};
  return bytes;
}

}  // namespace osprey::detail
