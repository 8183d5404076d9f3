#include "datum/data_type.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <osprey/config/error.hpp>
#include <osprey/detail/values/json_tokens.hpp>
#include <osprey/detail/values/numbers.hpp>

#include "datum/datum.hpp"

namespace osprey::detail {
namespace {

/// In the order of `DataKind`.
constexpr std::array<std::string_view, 16> kindNames{
    "null",     "boolean", "int",  "float",     "double",          "decimal",
    "string",   "bytes",   "date", "timestamp", "local_timestamp", "time",
    "duration", "list",    "map",  "struct"};

bool hasUnit(DataKind kind) { return kind >= DataKind::Time && kind <= DataKind::Duration; }

/// Whether `parseDataType` can read the type back.
bool hasText(const DataType& type) {
  return type.precision >= 1 && type.precision <= DataType::mostDigits && type.scale >= 0 &&
         type.scale <= type.precision && std::ranges::all_of(type.children, hasText);
}

class TypeParser {
 public:
  explicit TypeParser(std::string_view text) : whole_{text}, rest_{text} {}

  DataType parseWhole() {
    DataType type = parse(0);
    require(trimmed(rest_).empty(), "its end");
    return type;
  }

 private:
  DataType parse(std::size_t depth) {
    require(depth < JsonTokens::deepest, "less nesting");
    const std::string_view name = word();
    DataType type;
    for (const int bits : {8, 16, 32, 64}) {
      for (const bool isSigned : {true, false}) {
        type = {.kind = DataKind::Integer, .bits = bits, .isSigned = isSigned};
        if (equalsIgnoreCase(name, toText(type))) return type;
      }
    }
    const auto* const found =
        std::ranges::find_if(kindNames, std::bind_front(equalsIgnoreCase, name));
    require(found != kindNames.end(),
            "a name such as int64, double, decimal(10,2), string, date or timestamp");
    type = DataType{static_cast<DataKind>(found - kindNames.begin())};
    if (type.kind == DataKind::Decimal) parseDigits(type);
    if (hasUnit(type.kind) && take('(')) parseUnit(type);
    if (type.kind >= DataKind::List) parseChildren(type, depth);
    return type;
  }

  void parseDigits(DataType& type) {
    require(take('('), "a precision and a scale, as in decimal(10,2)");
    type.precision = parseExactly<int>(word()).value_or(0);
    if (take(',')) type.scale = parseExactly<int>(word()).value_or(-1);
    require(type.precision >= 1 && type.precision <= DataType::mostDigits && type.scale >= 0 &&
                type.scale <= type.precision && take(')'),
            "a precision from 1 to 38, and a scale up to that");
  }

  void parseUnit(DataType& type) {
    const std::string_view unit = word();
    require((unit == "ms" || unit == "us" || unit == "ns") && take(')'), "the unit ms, us or ns");
    type.tick = unit == "ms" ? 1'000'000 : unit == "us" ? 1000 : 1;
  }

  void parseChildren(DataType& type, std::size_t depth) {
    require(take('<'), "<");
    while (!take('>')) {
      require(type.children.empty() || take(','), "a comma or >");
      std::string name = type.kind == DataKind::Struct ? fieldName() : "";
      type.children.emplace_back(parse(depth + 1)).name = std::move(name);
    }
    require(type.kind != DataKind::List || type.children.size() == 1, "the type of an element");
    require(type.kind != DataKind::Map || type.children.size() == 2, "a key and a value");
  }

  std::string fieldName() {
    std::string name;
    if (take('"')) {
      std::size_t end = 0;
      while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
      require(end < rest_.size() && appendUnescaped(name, rest_.substr(0, end)), "a quoted name");
      rest_.remove_prefix(end + 1);
    } else {
      name = word();
    }
    require(take(':'), "a colon after a field's name");
    return name;
  }

  std::string_view word() {
    rest_ = trimmed(rest_);
    const std::string_view found = rest_.substr(0, rest_.find_first_of(" ,:()<>"));
    rest_.remove_prefix(found.size());
    return found;
  }

  bool take(char mark) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void require(bool holds, std::string_view wanted) const {
    if (!holds)
      throw UsageError{
          fmt::format("{} is not a type: expected {}", quoteForMessage(whole_), wanted)};
  }

  std::string_view whole_;
  std::string_view rest_;
};

DataType typeOfScalar(const Schema& schema) {
  using Kind = Schema::Kind;
  const std::int64_t tick = schema.tick % 1'000'000 == 0 ? 1'000'000
                            : schema.tick % 1000 == 0    ? 1000
                                                         : 1;
  // clang-format off
  switch (schema.kind) {
    case Kind::Bool: return {DataKind::Bool};
    case Kind::Float: return {DataKind::Float};
    case Kind::Double: return {DataKind::Double};
    case Kind::Time: return {.kind = schema.tick % nanosecondsInDay == 0 ? DataKind::Date : DataKind::Time, .tick = tick};
    case Kind::IntegerDuration: return {.kind = DataKind::Duration, .tick = tick};
    default: break;
  }
  // clang-format on
  if (schema.kind != Kind::Integer || !schema.names.empty()) return {DataKind::Text};
  DataType type{.kind = DataKind::Integer, .bits = 8, .isSigned = schema.minimum < 0};
  while (type.maximum() < schema.maximum) type.bits *= 2;
  return type;
}

DataType typeOfSchema(const Schema& schema, std::vector<const Schema*> enclosing);

DataType typeOfComposite(const Schema& schema, const std::vector<const Schema*>& enclosing) {
  DataType type{kindOfComposite(schema)};
  if (type.kind == DataKind::Bytes) return type;
  for (std::size_t i = 0; i < schema.children.size(); ++i) {
    if (schema.kind == Schema::Kind::Struct && schema.child(i).holdsNothing()) continue;
    DataType& child = type.children.emplace_back(typeOfSchema(schema.child(i), enclosing));
    child.name = schema.children[i].name.empty() ? positionalName(i) : schema.children[i].name;
    child.nullable |= schema.kind == Schema::Kind::Variant;
  }
  const bool isFixed = std::ranges::all_of(type.children, &DataType::isFixed);
  if (schema.kind == Schema::Kind::Map && type.kind == DataKind::List) {
    type.children = {{.kind = DataKind::Struct,
                      .nullable = false,
                      .isFixed = isFixed,
                      .children = type.children}};
  }
  if (type.kind == DataKind::List) type.children.resize(1);
  return type;
}

DataType typeOfSchema(const Schema& schema, std::vector<const Schema*> enclosing) {
  if (schema.kind == Schema::Kind::Record) return {.kind = DataKind::Struct, .nullable = false};
  if (schema.kind == Schema::Kind::Optional) {
    DataType held = typeOfSchema(schema.child(0), enclosing);
    held.nullable = true;
    return held;
  }
  // A type that contains itself has no end, so the inner one is JSON text.
  const bool isRecursive = std::ranges::count(enclosing, &schema) > 0;
  enclosing.push_back(&schema);
  DataType type = isRecursive         ? DataType{DataKind::Text}
                  : schema.isScalar() ? typeOfScalar(schema)
                                      : typeOfComposite(schema, enclosing);
  type.nullable = false;
  type.isFixed = std::ranges::all_of(type.children, &DataType::isFixed);
  return type;
}

}  // namespace

std::string toText(const DataType& type) {
  if (type.kind == DataKind::Integer)
    return fmt::format("{}int{}", type.isSigned ? "" : "u", type.bits);
  std::string text{kindNames.at(static_cast<std::size_t>(type.kind))};
  if (type.kind == DataKind::Decimal) text += fmt::format("({},{})", type.precision, type.scale);
  if (hasUnit(type.kind)) text += type.tick == 1 ? "(ns)" : type.tick == 1000 ? "(us)" : "(ms)";
  if (type.kind < DataKind::List) return text;
  text += '<';
  for (const DataType& child : type.children) {
    if (!text.ends_with('<')) text += ',';
    if (type.kind == DataKind::Struct) {
      appendJsonString(text, child.name);
      text += ':';
    }
    text += toText(child);
  }
  return text + '>';
}

DataType parseDataType(std::string_view text) { return TypeParser{text}.parseWhole(); }

DataType dataTypeOf(const Schema& schema) { return typeOfSchema(schema, {}); }

FormatId formatWithType(ValueFormat format, const DataType& type) {
  if (hasText(type)) format.declaredType = toText(type);
  return idOfFormat(format);
}

}  // namespace osprey::detail
