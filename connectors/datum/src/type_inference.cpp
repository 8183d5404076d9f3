#include "datum/type_inference.hpp"

#include <map>
#include <osprey/detail/values/numbers.hpp>

namespace osprey::detail {
namespace {

bool isNumeric(DataKind kind) { return kind >= DataKind::Integer && kind <= DataKind::Decimal; }

void replaceKeepingName(DataType& type, DataType other) {
  other.name = std::move(type.name);
  other.nullable = true;
  type = std::move(other);
}

DataType typeOfInteger(Int128 number) {
  constexpr Int128 exactInDouble = Int128{1} << 53U;
  const bool isLarge = number > exactInDouble || number < -exactInDouble;
  const bool fits = number == static_cast<std::int64_t>(number);
  return {
      .kind = fits ? DataKind::Integer : DataKind::Decimal, .isLarge = isLarge, .precision = 20};
}

/// A fraction is a `double`, unless it has more digits than one does. Its type also keeps the
/// digits that it would need as a decimal.
DataType typeOfLiteral(std::string_view text) {
  constexpr std::size_t digitsOfDouble = 17;
  if (text.find_first_of("eE") != std::string_view::npos) return {DataKind::Double};
  if (const auto number = parseExactly<std::int64_t>(text)) return typeOfInteger(*number);
  const std::size_t point = text.find('.');
  const auto digitsIn = [](std::string_view part) { return std::ranges::count_if(part, isDigit); };
  const std::size_t first = std::min(text.find_first_of("123456789"), text.size());
  const bool isLarge =
      point == std::string_view::npos ||
      std::cmp_greater(digitsIn(text.substr(first, text.find_last_of("123456789") + 1 - first)),
                       digitsOfDouble);
  if (digitsIn(text) > DataType::mostDigits)
    return {.kind = isLarge ? DataKind::Text : DataKind::Double};
  return {.kind = isLarge ? DataKind::Decimal : DataKind::Double,
          .isLarge = isLarge,
          .isWrittenOut = true,
          .precision = static_cast<int>(digitsIn(text)),
          .scale = static_cast<int>(digitsIn(text.substr(std::min(point, text.size()))))};
}

DataType typeOfValue(const Datum& datum) {
  if (datum.kind == DataKind::Integer) return typeOfInteger(datum.integer);
  if (datum.kind == DataKind::Decimal) return typeOfLiteral(datum.text);
  return {.kind = datum.kind, .tick = datum.integer % 1000 == 0 ? 1000 : 1};
}

DataType commonNumberType(const DataType& one, const DataType& other) {
  const auto isReal = [](const DataType& type) {
    return type.kind == DataKind::Float || type.kind == DataKind::Double;
  };
  const auto isExact = [&](const DataType& type) { return !isReal(type) || type.isWrittenOut; };
  const auto wholeDigits = [](const DataType& type) {
    return type.kind == DataKind::Integer ? 19 : type.precision - type.scale;
  };
  if (one.kind == DataKind::Float && other.kind == DataKind::Float) return {DataKind::Float};
  DataType common{.kind = one.kind == other.kind ? one.kind : DataKind::Decimal,
                  .isLarge = one.isLarge || other.isLarge,
                  .scale = std::max(one.scale, other.scale)};
  const int digits = std::max(wholeDigits(one), wholeDigits(other)) + common.scale;
  common.precision = std::min(digits, DataType::mostDigits);
  common.isWrittenOut = isExact(one) && isExact(other) && digits <= DataType::mostDigits;
  if (isReal(one) || isReal(other))
    common.kind = !common.isLarge       ? DataKind::Double
                  : common.isWrittenOut ? DataKind::Decimal
                                        : DataKind::Text;
  return common;
}

/// `next` is where the field probably is, and is left just after it.
DataType& fieldNamed(DataType& type, std::string_view name, std::size_t& next) {
  constexpr std::size_t mostFields = 10'000;
  std::vector<DataType>& fields = type.children;
  if (next >= fields.size() || fields[next].name != name)
    next = std::ranges::find(fields, name, &DataType::name) - fields.begin();
  if (next == mostFields)
    throw DecodeError{"it has more than {} fields: give it the type map or string", mostFields};
  if (next == fields.size()) fields.push_back({.name = std::string{name}});
  return fields[next++];
}

void mergeTypes(DataType& type, const DataType& other) {
  if (other.kind == DataKind::Null || type.isFixed) return;
  if (type.kind == DataKind::Null) return replaceKeepingName(type, other);
  if (isNumeric(type.kind) && isNumeric(other.kind))
    return replaceKeepingName(type, commonNumberType(type, other));
  if (type.kind != other.kind) return replaceKeepingName(type, {DataKind::Text});
  type.tick = std::min(type.tick, other.tick);
  for (std::size_t next = 0; const DataType& child : other.children) {
    mergeTypes(
        type.kind == DataKind::Struct ? fieldNamed(type, child.name, next) : type.children[next++],
        child);
  }
}

const DataType* declaredTypeOf(const Datum& datum) {
  if (datum.format == 0) return nullptr;
  const std::optional<std::string>& text = formatWithId(datum.format).declaredType;
  if (!text) return nullptr;
  thread_local std::map<FormatId, DataType> parsed;
  const auto [entry, isNew] = parsed.try_emplace(datum.format);
  if (isNew) entry->second = parseDataType(*text);
  return &entry->second;
}

}  // namespace

void widen(DataType& type, const Datum& datum) {
  if (type.isFixed) return;
  if (const DataType* declared = declaredTypeOf(datum)) return mergeTypes(type, *declared);
  if (datum.isScalar()) return mergeTypes(type, typeOfValue(datum));
  if (type.kind == DataKind::Null) {
    type.kind = datum.hasMembers() ? DataKind::Struct : DataKind::List;
    type.children.resize(datum.hasMembers() ? 0 : 1);
  }
  if (type.kind < DataKind::List || (type.kind == DataKind::List) == datum.hasMembers())
    return replaceKeepingName(type, {DataKind::Text});
  for (std::size_t next = 0; const Datum& child : datum) {
    DataType& field =
        type.kind == DataKind::Struct ? fieldNamed(type, child.name, next) : type.children.back();
    withinField(child.name, [&] { widen(field, child); });
  }
}

}  // namespace osprey::detail
