#include "postgres/cells.hpp"

#include <fmt/format.h>

#include <osprey/detail/dsl/fields/value_text.hpp>
#include <osprey/kit/decode_error.hpp>

#include "postgres/byte_escapes.hpp"

namespace osprey::detail::postgres {
namespace {

void appendCells(std::string& out, const Binding& binding, const Row& row, const Catalog& catalog) {
  if (binding.column) {
    const std::string json = row[*binding.column].value_or("null");
    const Schema* schema = binding.schema;
    if (schema != nullptr && schema->kind == Schema::Kind::Optional) schema = &schema->child(0);
    const bool needsQuotes = schema != nullptr && schema->kind == Schema::Kind::Text &&
                             json != "null" && json.front() != '"';
    const std::string& type = catalog.columns()[*binding.column].type;
    if (type == "bytea" && json != "null") {
      out += jsonOfBytes(json, schema);
    } else if (type == timeType && schema != nullptr && schema->kind == Schema::Kind::Time) {
      out += withoutInfinity(json);
    } else {
      out += needsQuotes ? jsonString(json) : json;
    }
    return;
  }
  const bool isArray = binding.schema != nullptr && binding.schema->kind == Schema::Kind::Tuple;
  out += isArray ? '[' : '{';
  for (const Binding& part : binding.parts) {
    if (!isArray && !part.column && part.parts.empty()) continue;
    if (!out.ends_with('[') && !out.ends_with('{')) out += ',';
    if (!isArray) out += jsonString(part.member) + ':';
    appendCells(out, part, row, catalog);
  }
  out += isArray ? ']' : '}';
}

}  // namespace

void CellMaker::fill(const Binding& binding, const std::string& stored, Cells& cells) {
  if (!binding.isPlain) {
    const std::string json = escapeBytes(stored, Spelling::Json);
    return fillParts(binding, tokens_.parse(json), cells);
  }
  if (!binding.column) return;
  const Column& column = catalog_->columns()[*binding.column];
  // `CellConverter` takes the bytes of a string in the form that an array of char already has.
  const bool isRawBytes =
      column.type == "bytea" && binding.schema != nullptr && !binding.schema->isCharArray();
  const std::string text = escapeBytes(isRawBytes ? utf8OfBytes(stored) : stored, Spelling::Plain);
  const bool isText = column.type == "text" || column.type.starts_with("character");
  const bool isTyped = binding.schema != nullptr || (isText && stored != nullKey);
  setCell(*binding.column, isTyped ? jsonString(text) : jsonOfField(text, column.isKey), cells);
}

void CellMaker::fillParts(const Binding& binding, const JsonToken& token, Cells& cells) {
  if (binding.column) return setCell(*binding.column, std::string{token.whole()}, cells);
  auto part = binding.parts.begin();
  if (token.kind == JsonToken::Kind::Array)
    return token.forEachItem([&](const JsonToken& item) { fillParts(*part++, item, cells); });
  token.forEachMember([&](const JsonToken& key, const JsonToken& value) {
    const std::string_view name = key.string(scratch_);
    if (part == binding.parts.end() || part->member != name)
      part = std::ranges::find(binding.parts, name, &Binding::member);
    if (part != binding.parts.end()) return fillParts(*part++, value, cells);
    if (const std::optional<std::size_t> column = catalog_->find(name)) {
      if (!catalog_->columns()[*column].isKey) setCell(*column, std::string{value.whole()}, cells);
    } else if (!value.is("null")) {
      throw client_->failure(fmt::format(
          "it has no column for the field {}: add one, or list the fields to store in value",
          quoteForMessage(name)));
    }
  });
}

void CellMaker::setCell(std::size_t index, std::string json, Cells& cells) {
  const Column& column = catalog_->columns()[index];
  try {
    converter_.convert(json, column, hasFields_);
  } catch (DecodeError& error) {
    error.column = column.name;
    if (!error.value) error.value = json;
    throw client_->failure(error.describe() +
                           (hasFields_ ? ". A compute step can convert it" : ""));
  }
  std::string& cell = cells[index];
  if (cell.empty()) {
    cell = std::move(json);
  } else if (cell != json && cell != jsonString(json) &&
             !(column.isKey && catalog_->isInferred())) {
    throw client_->failure(
        fmt::format("two fields are stored in the column {}, and one is {} while the other is {}",
                    quoteForMessage(column.name), cell, json));
  }
}

std::string jsonOfField(const std::string& text, bool isKey) {
  if (text == nullKey || (text.empty() && !isKey)) return "null";
  std::string scratch;
  const bool isNumber = looksLikeNumber(text) &&
                        (!isKey || plainText(canonicalValue(
                                       Value::ofText(Value::Kind::Number, text), scratch)) == text);
  const bool keepsDigits = !isKey || text.find('.') == std::string::npos || !text.ends_with('0');
  return (isNumber && keepsDigits) || text == "true" || text == "false" ? text : jsonString(text);
}

std::string selectCell(const Column& column) {
  const std::string name = "t." + column.sqlName();
  if (column.type == "interval") return fmt::format("to_json(extract(epoch FROM {}) || 's')", name);
  if (column.type == timeType)
    return fmt::format("replace(to_json({})::text, '+00:00', 'Z')", name);
  return fmt::format("to_json({})", name);
}

std::string storedTextOf(const Binding& binding, const Row& row, const Catalog& catalog) {
  if (binding.isPlain && !binding.column) return {};
  std::string json;
  appendCells(json, binding, row, catalog);
  if (!binding.isPlain) return unescapeBytes(std::move(json), Spelling::Json);
  if (json == "null") return {};
  if (json.front() != '"') return json;
  std::string text;
  appendUnescaped(text, std::string_view{json}.substr(1, json.size() - 2));
  return unescapeBytes(std::move(text), Spelling::Plain);
}

}  // namespace osprey::detail::postgres
