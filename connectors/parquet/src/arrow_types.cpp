#include "arrow_types.hpp"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <osprey/detail/values/text.hpp>

namespace osprey::detail {
namespace {

template <class Type>
DataType typeWithUnit(DataKind kind, const arrow::DataType& type) {
  constexpr std::array<std::int64_t, 4> ticks{1'000'000'000, 1'000'000, 1000, 1};
  return {.kind = kind, .tick = ticks.at(dynamic_cast<const Type&>(type).unit())};
}

std::optional<DataType> typeWithChildren(DataKind kind, const arrow::DataType& type) {
  DataType parent{kind};
  for (const auto& field : type.fields()) {
    std::optional<DataType> child = dataTypeOfArrow(*field->type());
    if (!child) return std::nullopt;
    parent.children.emplace_back(std::move(*child)).name = field->name();
  }
  return parent;
}

std::shared_ptr<arrow::DataType> arrowIntegerOf(const DataType& type) {
  const std::array types{arrow::uint8(), arrow::uint16(), arrow::uint32(), arrow::uint64(),
                         arrow::int8(),  arrow::int16(),  arrow::int32(),  arrow::int64()};
  return types.at((type.isSigned ? 4 : 0) + std::countr_zero(static_cast<unsigned>(type.bits / 8)));
}

std::shared_ptr<arrow::DataType> arrowTypeOf(const DataType& type) {
  const auto unit = type.tick == 1      ? arrow::TimeUnit::NANO
                    : type.tick == 1000 ? arrow::TimeUnit::MICRO
                                        : arrow::TimeUnit::MILLI;
  arrow::FieldVector fields;
  for (const DataType& child : type.children) fields.push_back(arrowFieldOf(child));
  // clang-format off
  switch (type.kind) {
    case DataKind::Null: return arrow::null();
    case DataKind::Bool: return arrow::boolean();
    case DataKind::Integer: return arrowIntegerOf(type);
    case DataKind::Float: return arrow::float32();
    case DataKind::Double: return arrow::float64();
    case DataKind::Decimal: return arrow::decimal128(type.precision, type.scale);
    case DataKind::Text: return arrow::utf8();
    case DataKind::Bytes: return arrow::binary();
    case DataKind::Date: return arrow::date32();
    case DataKind::Time: return arrow::timestamp(unit, "UTC");
    case DataKind::LocalTime: return arrow::timestamp(unit);
    case DataKind::TimeOfDay: return unit == arrow::TimeUnit::MILLI ? arrow::time32(unit) : arrow::time64(unit);
    case DataKind::Duration: return arrow::duration(unit);
    case DataKind::List: return arrow::list(fields[0]->WithName("element"));
    case DataKind::Map: return arrow::map(fields[0]->type(), fields[1]->WithName("value"));
    default: return arrow::struct_(fields);
  }
  // clang-format on
}

}  // namespace

std::optional<DataType> dataTypeOfArrow(const arrow::DataType& type) {
  using Id = arrow::Type;
  if (arrow::is_integer(type.id()))
    return DataType{.kind = DataKind::Integer,
                    .bits = type.bit_width(),
                    .isSigned = arrow::is_signed_integer(type.id())};
  if (const auto* decimal = dynamic_cast<const arrow::DecimalType*>(&type))
    return DataType{
        .kind = DataKind::Decimal, .precision = decimal->precision(), .scale = decimal->scale()};
  // clang-format off
  switch (type.id()) {
    case Id::NA: return DataType{};
    case Id::BOOL: return DataType{DataKind::Bool};
    case Id::HALF_FLOAT: case Id::FLOAT: return DataType{DataKind::Float};
    case Id::DOUBLE: return DataType{DataKind::Double};
    case Id::STRING: case Id::LARGE_STRING: case Id::STRING_VIEW: return DataType{DataKind::Text};
    case Id::BINARY: case Id::LARGE_BINARY: case Id::BINARY_VIEW: case Id::FIXED_SIZE_BINARY: return DataType{DataKind::Bytes};
    case Id::DATE32: return DataType{.kind = DataKind::Date, .tick = nanosecondsInDay};
    case Id::DATE64: return DataType{.kind = DataKind::Date, .tick = 1'000'000};
    case Id::TIMESTAMP: return typeWithUnit<arrow::TimestampType>(dynamic_cast<const arrow::TimestampType&>(type).timezone().empty() ? DataKind::LocalTime : DataKind::Time, type);
    case Id::TIME32: case Id::TIME64: return typeWithUnit<arrow::TimeType>(DataKind::TimeOfDay, type);
    case Id::DURATION: return typeWithUnit<arrow::DurationType>(DataKind::Duration, type);
    case Id::LIST: case Id::LARGE_LIST: case Id::FIXED_SIZE_LIST: return typeWithChildren(DataKind::List, type);
    case Id::MAP: return typeWithChildren(DataKind::Map, *type.field(0)->type());
    case Id::STRUCT: return typeWithChildren(DataKind::Struct, type);
    case Id::DICTIONARY: return dataTypeOfArrow(*dynamic_cast<const arrow::DictionaryType&>(type).value_type());
    case Id::EXTENSION: break;
    default: return std::nullopt;
  }
  // clang-format on
  const auto& extension = dynamic_cast<const arrow::ExtensionType&>(type);
  if (extension.extension_name() == "arrow.uuid") return DataType{DataKind::Text};
  return dataTypeOfArrow(*extension.storage_type());
}

std::shared_ptr<arrow::Field> arrowFieldOf(const DataType& type) {
  return arrow::field(asUtf8(type.name), arrowTypeOf(type), type.nullable);
}

void makeWritable(DataType& type) {
  if (type.kind == DataKind::Struct && type.children.empty()) type.kind = DataKind::Text;
  for (DataType& child : type.children) makeWritable(child);
}

}  // namespace osprey::detail
