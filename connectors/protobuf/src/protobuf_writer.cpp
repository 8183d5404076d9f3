#include "datum/datum_text.hpp"
#include "protobuf_datum.hpp"

namespace osprey::detail {
namespace {

int enumValueOf(const Datum& datum, const pb::EnumDescriptor& type, DatumConverter& converter) {
  if (datum.kind != DataKind::Text)
    return static_cast<int>(converter.toInteger(datum, {.kind = DataKind::Integer, .bits = 32}));
  if (const auto* exact = type.FindValueByName(std::string{datum.text})) return exact->number();
  for (int index = 0; index < type.value_count(); ++index) {
    if (sameName(type.value(index)->name(), datum.text)) return type.value(index)->number();
  }
  throw DecodeError{"{} is not a value of {}", quoteForMessage(datum.text),
                    std::string_view{type.full_name()}};
}

/// Sets the field, or adds an item to it if it is repeated.
void putItem(pb::Message& message, const pb::FieldDescriptor& field, const Datum& datum,
             DatumConverter& converter) {
  using Field = pb::FieldDescriptor;
  using R = pb::Reflection;
  if (datum.isNull()) throw DecodeError{"has a null, which a repeated field or a map cannot hold"};
  const R& reflection = *message.GetReflection();
  const auto put = [&]<class T>(void (R::*set)(pb::Message*, const Field*, T) const,
                                std::type_identity_t<decltype(set)> add, auto value) {
    (reflection.*(field.is_repeated() ? add : set))(&message, &field, static_cast<T>(value));
  };
  const auto integer = [&](int bits, bool isSigned) {
    return converter.toInteger(datum,
                               {.kind = DataKind::Integer, .bits = bits, .isSigned = isSigned});
  };
  // clang-format off
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32: return put(&R::SetInt32, &R::AddInt32, integer(32, true));
    case Field::CPPTYPE_INT64: return put(&R::SetInt64, &R::AddInt64, integer(64, true));
    case Field::CPPTYPE_UINT32: return put(&R::SetUInt32, &R::AddUInt32, integer(32, false));
    case Field::CPPTYPE_UINT64: return put(&R::SetUInt64, &R::AddUInt64, integer(64, false));
    case Field::CPPTYPE_FLOAT: return put(&R::SetFloat, &R::AddFloat, DatumConverter::toReal(datum, {DataKind::Float}));
    case Field::CPPTYPE_DOUBLE: return put(&R::SetDouble, &R::AddDouble, DatumConverter::toReal(datum, {DataKind::Double}));
    case Field::CPPTYPE_BOOL: return put(&R::SetBool, &R::AddBool, converter.toInteger(datum, {DataKind::Bool}));
    case Field::CPPTYPE_ENUM: return put(&R::SetEnumValue, &R::AddEnumValue, enumValueOf(datum, *field.enum_type(), converter));
    case Field::CPPTYPE_STRING: break;
    default: return fillMessage(field.is_repeated() ? *reflection.AddMessage(&message, &field) : *reflection.MutableMessage(&message, &field), datum, converter);
  }
  // clang-format on
  std::string text{converter.toText(
      datum, {field.type() == Field::TYPE_BYTES ? DataKind::Bytes : DataKind::Text})};
  field.is_repeated() ? reflection.AddString(&message, &field, std::move(text))
                      : reflection.SetString(&message, &field, std::move(text));
}

void putField(pb::Message& message, const pb::FieldDescriptor& field, const Datum& datum,
              DatumConverter& converter) {
  const pb::Reflection& reflection = *message.GetReflection();
  if (const pb::OneofDescriptor* group = field.containing_oneof();
      group != nullptr && reflection.HasOneof(message, group))
    throw DecodeError{"is set, and so is another field of the oneof {}",
                      std::string_view{group->name()}};
  if (!field.is_repeated()) return putItem(message, field, datum, converter);
  if (field.is_map() ? !datum.hasMembers() : datum.kind != DataKind::List)
    throw DecodeError{"is not {}", field.is_map() ? "an object" : "a list"};
  for (const Datum& item : datum) {
    if (!field.is_map()) {
      putItem(message, field, item, converter);
      continue;
    }
    pb::Message& entry = *reflection.AddMessage(&message, &field);
    putItem(entry, *field.message_type()->map_key(), {.kind = DataKind::Text, .text = item.name},
            converter);
    putItem(entry, *field.message_type()->map_value(), item, converter);
  }
}

}  // namespace

void fillMessage(pb::Message& message, const Datum& datum, DatumConverter& converter) {
  const pb::Descriptor& type = *message.GetDescriptor();
  if (isWrapper(type)) return putItem(message, *type.field(0), datum, converter);
  if (const DataKind kind = kindOfMessage(type); kind != DataKind::Struct) {
    // The nanoseconds of a time are never negative, and those of a duration have its sign.
    const Int128 span = converter.toNanoseconds(datum, kind);
    Int128 nanoseconds = span % nanosecondsInSecond;
    if (kind == DataKind::Time && nanoseconds < 0) nanoseconds += nanosecondsInSecond;
    putItem(message, *type.field(0),
            {.kind = DataKind::Integer, .integer = (span - nanoseconds) / nanosecondsInSecond},
            converter);
    return putItem(message, *type.field(1), {.kind = DataKind::Integer, .integer = nanoseconds},
                   converter);
  }
  const Members members = membersForFields(datum, type.field_count(), [&](std::size_t index) {
    return std::string_view{type.field(static_cast<int>(index))->name()};
  });
  for (int index = 0; const Datum* member : members) {
    const pb::FieldDescriptor& field = *type.field(index++);
    if (member == nullptr || member->isNull()) continue;
    withinField(member->name, [&] { putField(message, field, *member, converter); });
  }
}

}  // namespace osprey::detail
