#include "avro_types.hpp"

#include <nlohmann/json.hpp>
#include <osprey/detail/values/text.hpp>
#include <set>

namespace osprey::detail {
namespace {

class TypeFinder {
 public:
  DataType typeOf(AvroType& given) {
    using enum AvroType::Kind;
    const AvroType& type = withoutNull(given);
    if (type.logical) return *type.logical;
    // clang-format off
    switch (type.kind) {
      case Null: return {};
      case Boolean: return {DataKind::Bool};
      case Int: case Long: return {.kind = DataKind::Integer, .bits = type.kind == Int ? 32 : 64};
      case Float: return {DataKind::Float};
      case Double: return {DataKind::Double};
      case Bytes: case Fixed: return {DataKind::Bytes};
      case Array: return {.kind = DataKind::List, .children = {typeOf(*type.children[0])}};
      case Map: return {.kind = DataKind::Map, .children = {{DataKind::Text}, typeOf(*type.children[0])}};
      case Record: return typeOfRecord(type);
      default: return {DataKind::Text};
    }
    // clang-format on
  }

 private:
  /// A short schema can use each of its records twice within the next, so the total is limited.
  DataType typeOfRecord(const AvroType& record) {
    constexpr std::size_t mostFields = 20'000;
    constexpr std::size_t deepest = 64;
    fields_ += record.fields.size();
    if (fields_ > mostFields || enclosing_.size() == deepest || !enclosing_.insert(&record).second)
      return {DataKind::Text};
    DataType type{DataKind::Struct};
    for (const AvroField& field : record.fields)
      type.children.emplace_back(typeOf(*field.type)).name = field.name;
    enclosing_.erase(&record);
    return type;
  }

  std::set<const AvroType*> enclosing_;
  std::size_t fields_ = 0;
};

class SchemaMaker {
  using Json = nlohmann::ordered_json;

 public:
  Json schemaOfValue(const DataType& type, const std::string& name) {
    // clang-format off
    switch (type.kind) {
      case DataKind::Null: return "null";
      case DataKind::Bool: return "boolean";
      case DataKind::Integer: return type.maximum() <= std::numeric_limits<std::int32_t>::max() ? "int" : "long";
      case DataKind::Float: return "float";
      case DataKind::Double: return "double";
      case DataKind::Text: return "string";
      case DataKind::Bytes: return "bytes";
      case DataKind::Decimal: return {{"type", "bytes"}, {"logicalType", "decimal"}, {"precision", type.precision}, {"scale", type.scale}};
      case DataKind::Date: return {{"type", "int"}, {"logicalType", "date"}};
      case DataKind::List: return {{"type", "array"}, {"items", schemaOfChild(type.children.back(), name)}};
      case DataKind::Map: return {{"type", "map"}, {"values", schemaOfChild(type.children.back(), name)}};
      case DataKind::Struct: return schemaOfRecord(type, name);
      default: return schemaOfTime(type);
    }
    // clang-format on
  }

 private:
  Json schemaOfChild(const DataType& type, const std::string& name) {
    Json schema = schemaOfValue(type, name);
    return type.nullable && type.kind != DataKind::Null ? Json::array({"null", schema}) : schema;
  }

  /// Few programs know the units of nanoseconds, which Avro has only had since version 1.12.
  static Json schemaOfTime(const DataType& type) {
    const bool isCoarse = type.tick == 1'000'000 && type.kind != DataKind::TimeOfDay;
    const auto* const stem = std::ranges::find_if(
        avroTimeTypes, [&](const auto& each) { return each.second == type.kind; });
    return {{"type", "long"},
            {"logicalType", fmt::format("{}-{}", stem->first, isCoarse ? "millis" : "micros")}};
  }

  Json schemaOfRecord(const DataType& type, const std::string& name) {
    Json record{
        {"type", "record"}, {"name", unusedName(name, records_)}, {"fields", Json::array()}};
    std::set<std::string> used;
    for (const DataType& child : type.children) {
      const std::string identifier = unusedName(identifierOf(child.name), used);
      Json field{{"name", identifier},
                 {"type", schemaOfChild(child, fmt::format("{}_{}", name, identifier))}};
      if (child.nullable) field["default"] = nullptr;
      if (identifier != child.name) field[originalNameAttribute] = asUtf8(child.name);
      record["fields"].push_back(std::move(field));
    }
    return record;
  }

  static std::string unusedName(std::string name, std::set<std::string>& used) {
    while (!used.insert(name).second) name += '_';
    return name;
  }

  std::set<std::string> records_;
};

}  // namespace

DataType dataTypeOfAvro(AvroType& type) { return TypeFinder{}.typeOf(type); }

std::string avroSchemaFor(const DataType& type, const std::string& name) {
  return SchemaMaker{}.schemaOfValue(type, name).dump();
}

}  // namespace osprey::detail
