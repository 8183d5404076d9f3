#include "avro_schema.hpp"

#include <nlohmann/json.hpp>
#include <osprey/detail/values/json_tokens.hpp>
#include <osprey/detail/values/text.hpp>

#include "avro_binary.hpp"
#include "avro_types.hpp"
#include "datum/logical_types.hpp"

namespace osprey::detail {
namespace {

using Json = nlohmann::json;
using AvroKind = AvroType::Kind;

/// In the order of `AvroType::Kind`.
constexpr std::array<std::string_view, 13> avroNames{
    "null",   "boolean", "int",  "long",  "float", "double", "bytes",
    "string", "record",  "enum", "array", "map",   "fixed"};

/// The specification says to ignore a logical type that is unknown, or does not suit its type.
std::optional<DataType> logicalTypeOf(const Json& json, AvroKind kind) {
  const std::string name = json.value("logicalType", "");
  if (name == "decimal" && (kind == AvroKind::Bytes || kind == AvroKind::Fixed)) {
    return DataType{.kind = DataKind::Decimal,
                    .precision = json.value("precision", DataType::mostDigits),
                    .scale = json.value("scale", 0)};
  }
  const bool isInteger = kind == AvroKind::Int || kind == AvroKind::Long;
  if (name == "date" && isInteger) return DataType{DataKind::Date};
  for (const auto& [stem, meaning] : avroTimeTypes) {
    for (const auto& [unit, tick] : avroTimeUnits) {
      if (isInteger && name == fmt::format("{}-{}", stem, unit))
        return DataType{.kind = meaning, .tick = tick};
    }
  }
  return connectType(json.value("connect.name", ""));
}

/// In a default, each character of a string stands for one byte.
std::string bytesOfDefault(const std::string& text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<unsigned char>(text[at]);
    bytes += static_cast<char>(
        lead < 0x80 ? lead : (lead << 6U) | (static_cast<unsigned char>(text[++at]) & 0x3FU));
  }
  return bytes;
}

bool appendDefault(std::string& out, const Json& value, const AvroType& type);

bool appendDefaultOfComposite(std::string& out, const Json& value, const AvroType& type) {
  if (type.kind == AvroKind::Union) {
    for (std::int64_t index = 0; const AvroType* branch : type.children) {
      std::string bytes;
      appendAvroLong(bytes, index++);
      if (!appendDefault(bytes, value, *branch)) continue;
      out += bytes;
      return true;
    }
    return false;
  }
  if (type.kind == AvroKind::Array ? !value.is_array() : !value.is_object()) return false;
  if (type.kind == AvroKind::Record) {
    return std::ranges::all_of(type.fields, [&](const AvroField& field) {
      if (value.contains(field.name)) return appendDefault(out, value[field.name], *field.type);
      out += field.defaultValue.value_or("");
      return field.defaultValue.has_value();
    });
  }
  for (const auto& item : value.items()) {
    appendAvroLong(out, 1);
    if (type.kind == AvroKind::Map) appendAvroBytes(out, item.key());
    if (!appendDefault(out, item.value(), *type.children.front())) return false;
  }
  appendAvroLong(out, 0);
  return true;
}

/// Returns false if the value is not of the type. Many schemas have such a default, and are usable.
bool appendDefault(std::string& out, const Json& value, const AvroType& type) {
  using enum AvroKind;
  if (type.kind == Null) return value.is_null();
  if (type.kind == Boolean && value.is_boolean()) {
    appendAvroLong(out, value.get<bool>() ? -1 : 0);
  } else if ((type.kind == Int || type.kind == Long) && value.is_number_integer()) {
    appendAvroLong(out, value);
  } else if ((type.kind == Float || type.kind == Double) && value.is_number()) {
    appendAvroReal(out, value, type.kind == Float);
  } else if ((type.kind == Bytes || type.kind == String) && value.is_string()) {
    appendAvroBytes(out, type.kind == String ? value.get<std::string>() : bytesOfDefault(value));
  } else if (type.kind == Fixed && value.is_string()) {
    out += bytesOfDefault(value);
  } else if (type.kind == Enum && value.is_string()) {
    appendAvroLong(
        out, std::ranges::find(type.symbols, value.get<std::string>()) - type.symbols.begin());
  } else {
    const bool isComposite =
        type.kind == Record || type.kind == Array || type.kind == Map || type.kind == Union;
    return isComposite && appendDefaultOfComposite(out, value, type);
  }
  return true;
}

}  // namespace

class AvroSchema::Parser {
 public:
  explicit Parser(AvroSchema& schema) : schema_{&schema} {}

  AvroType& parse(const Json& json, const std::string& space) {
    if (json.is_array()) return parseUnion(json, space);
    const Json& tag = json.is_object() ? json.at("type") : json;
    if (!tag.is_string()) return parse(json.at("type"), space);
    const std::string word = tag == "error" ? "record" : tag;
    const auto kind = static_cast<AvroKind>(std::ranges::find(avroNames, word) - avroNames.begin());
    if (kind == AvroKind::Union || (kind >= AvroKind::Record && !json.is_object()))
      return find(word, space);

    AvroType& type = schema_->types_.emplace_back(AvroType{kind});
    if (!json.is_object()) return type;
    type.logical = logicalTypeOf(json, kind);
    if (kind == AvroKind::Array || kind == AvroKind::Map) {
      type.children = {&parse(json.at(kind == AvroKind::Array ? "items" : "values"), space)};
    } else if (kind >= AvroKind::Record) {
      parseNamed(json, space, type);
    }
    return type;
  }

 private:
  AvroType& parseUnion(const Json& json, const std::string& space) {
    AvroType& type = schema_->types_.emplace_back(AvroType{AvroKind::Union});
    for (const Json& branch : json) {
      if (type.children.emplace_back(&parse(branch, space))->kind == AvroKind::Union)
        throw DecodeError{"a union is directly within another"};
    }
    return type;
  }

  void parseNamed(const Json& json, std::string space, AvroType& type) {
    if (json.contains("namespace")) space = json["namespace"].is_null() ? "" : json["namespace"];
    type.name = json.at("name");
    if (type.name.find('.') == std::string::npos) type.name = dottedName(space, type.name);
    const std::size_t dot = type.name.rfind('.');
    space = type.name.substr(0, dot == std::string::npos ? 0 : dot);
    schema_->named_[type.name] = &type;
    if (type.kind == AvroKind::Fixed) type.size = json.at("size");
    if (type.kind == AvroKind::Enum) json.at("symbols").get_to(type.symbols);
    if (type.kind == AvroKind::Enum && json.contains("default") && json["default"].is_string())
      type.defaultSymbol = json["default"].get<std::string>();
    if (type.kind != AvroKind::Record) return;
    for (const Json& each : json.at("fields")) {
      AvroField field{
          each.contains(originalNameAttribute) ? each[originalNameAttribute] : each.at("name"),
          each.value("aliases", std::vector<std::string>{}), &parse(each.at("type"), space)};
      if (std::string bytes;
          each.contains("default") && appendDefault(bytes, each["default"], *field.type))
        field.defaultValue = std::move(bytes);
      type.fields.push_back(std::move(field));
    }
  }

  [[nodiscard]] AvroType& find(const std::string& name, const std::string& space) const {
    for (const std::string& full : {dottedName(space, name), name}) {
      if (const auto found = schema_->named_.find(full); found != schema_->named_.end())
        return *found->second;
    }
    throw DecodeError{"it does not define the type {}", quoteForMessage(name)};
  }

  AvroSchema* schema_;
};

void AvroSchema::parse(std::string_view json) try {
  constexpr std::size_t deepest = 256;
  JsonTokens{}.parse(json, deepest);
  root_ = &Parser{*this}.parse(Json::parse(json), {});
} catch (const Json::exception& error) {
  throw DecodeError{"the Avro schema is not valid: {}", error.what()};
} catch (const DecodeError& error) {
  throw DecodeError{"the Avro schema is not valid: {}", error.describe()};
}

}  // namespace osprey::detail
