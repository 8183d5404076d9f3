#include "datum/datum_text.hpp"
#include "protobuf_datum.hpp"

namespace osprey::detail {
namespace {

/// Reads one field, or one item of a repeated field.
struct FieldItem {
  const pb::Message* message;
  const pb::FieldDescriptor* field;
  int index = -1;

  template <class One, class Repeated>
  [[nodiscard]] decltype(auto) get(One one, Repeated repeated, auto... more) const {
    const pb::Reflection& reflection = *message->GetReflection();
    return index < 0 ? (reflection.*one)(*message, field, more...)
                     : (reflection.*repeated)(*message, field, index, more...);
  }

  [[nodiscard]] const pb::Message& child() const {
    const pb::Reflection& reflection = *message->GetReflection();
    return index < 0 ? reflection.GetMessage(*message, field)
                     : reflection.GetRepeatedMessage(*message, field, index);
  }
};

Datum scalarOfItem(DatumTree& tree, const FieldItem& item) {
  using Field = pb::FieldDescriptor;
  using R = pb::Reflection;
  const auto integer = [](Int128 number) {
    return Datum{.kind = DataKind::Integer, .integer = number};
  };
  // clang-format off
  switch (item.field->cpp_type()) {
    case Field::CPPTYPE_INT32: return integer(item.get(&R::GetInt32, &R::GetRepeatedInt32));
    case Field::CPPTYPE_INT64: return integer(item.get(&R::GetInt64, &R::GetRepeatedInt64));
    case Field::CPPTYPE_UINT32: return integer(item.get(&R::GetUInt32, &R::GetRepeatedUInt32));
    case Field::CPPTYPE_UINT64: return integer(item.get(&R::GetUInt64, &R::GetRepeatedUInt64));
    case Field::CPPTYPE_FLOAT: return {.kind = DataKind::Float, .real = item.get(&R::GetFloat, &R::GetRepeatedFloat)};
    case Field::CPPTYPE_DOUBLE: return {.kind = DataKind::Double, .real = item.get(&R::GetDouble, &R::GetRepeatedDouble)};
    case Field::CPPTYPE_BOOL: return {.kind = DataKind::Bool, .integer = item.get(&R::GetBool, &R::GetRepeatedBool) ? 1 : 0};
    case Field::CPPTYPE_ENUM: break;
    default: return {.kind = item.field->type() == Field::TYPE_BYTES ? DataKind::Bytes : DataKind::Text,
                     .text = tree.keep(item.get(&R::GetString, &R::GetRepeatedString))};
  }
  // clang-format on
  const int number = item.get(&R::GetEnumValue, &R::GetRepeatedEnumValue);
  const pb::EnumValueDescriptor* known = item.field->enum_type()->FindValueByNumber(number);
  return known != nullptr ? Datum{.kind = DataKind::Text, .text = known->name()} : integer(number);
}

void addItem(DatumTree& tree, const FieldItem& item, std::string_view name) {
  if (item.field->message_type() != nullptr) return addMessage(tree, item.child(), name);
  Datum datum = scalarOfItem(tree, item);
  datum.name = name;
  tree.add(datum);
}

void addField(DatumTree& tree, const pb::Message& message, const pb::FieldDescriptor& field) {
  const pb::Reflection& reflection = *message.GetReflection();
  const std::string_view name = field.name();
  if (!field.is_repeated()) {
    const bool isNull =
        field.has_presence() && !field.has_default_value() && !reflection.HasField(message, &field);
    return isNull ? tree.add({.name = name}) : addItem(tree, {&message, &field}, name);
  }
  tree.addParent({.kind = field.is_map() ? DataKind::Map : DataKind::List, .name = name}, [&] {
    for (FieldItem item{&message, &field, 0}; item.index < reflection.FieldSize(message, &field);
         ++item.index) {
      if (!field.is_map()) {
        addItem(tree, item, {});
        continue;
      }
      const Datum key = scalarOfItem(tree, {&item.child(), field.message_type()->map_key()});
      addItem(tree, {&item.child(), field.message_type()->map_value()}, tree.keep(textOf(key)));
    }
  });
}

}  // namespace

void addMessage(DatumTree& tree, const pb::Message& message, std::string_view name) {
  const pb::Descriptor& type = *message.GetDescriptor();
  if (type.file()->is_placeholder()) {
    throw DecodeError{
        "its type {} is not defined: give a descriptor set that was made with --include_imports",
        std::string_view{type.full_name()}};
  }
  if (isWrapper(type)) return addItem(tree, {&message, type.field(0)}, name);
  if (const DataKind kind = kindOfMessage(type); kind != DataKind::Struct) {
    const auto part = [&](int index) {
      return scalarOfItem(tree, {&message, type.field(index)}).integer;
    };
    return tree.add(
        {.kind = kind, .integer = (part(0) * nanosecondsInSecond) + part(1), .name = name});
  }
  tree.addParent({.kind = DataKind::Struct, .name = name}, [&] {
    for (int index = 0; index < type.field_count(); ++index) {
      const pb::FieldDescriptor& field = *type.field(index);
      withinField(std::string_view{field.name()}, [&] { addField(tree, message, field); });
    }
  });
}

}  // namespace osprey::detail
