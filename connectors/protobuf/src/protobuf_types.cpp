#include <set>

#include "protobuf_datum.hpp"

namespace osprey::detail {
namespace {

class FieldTypeFinder {
 public:
  DataType typeOfField(const pb::FieldDescriptor& field) {
    if (!field.is_repeated()) return typeOfItem(field);
    if (!field.is_map()) return {.kind = DataKind::List, .children = {typeOfItem(field)}};
    const pb::Descriptor& entry = *field.message_type();
    return {.kind = DataKind::Map,
            .children = {typeOfItem(*entry.map_key()), typeOfItem(*entry.map_value())}};
  }

 private:
  DataType typeOfItem(const pb::FieldDescriptor& field) {
    using Field = pb::FieldDescriptor;
    // clang-format off
    switch (field.cpp_type()) {
      case Field::CPPTYPE_INT32: case Field::CPPTYPE_INT64: case Field::CPPTYPE_UINT32: return {DataKind::Integer};
      case Field::CPPTYPE_UINT64: return {.kind = DataKind::Integer, .isSigned = false};
      case Field::CPPTYPE_FLOAT: return {DataKind::Float};
      case Field::CPPTYPE_DOUBLE: return {DataKind::Double};
      case Field::CPPTYPE_BOOL: return {DataKind::Bool};
      case Field::CPPTYPE_MESSAGE: return typeOfMessage(*field.message_type());
      default: return {field.type() == Field::TYPE_BYTES ? DataKind::Bytes : DataKind::Text};
    }
    // clang-format on
  }

  /// A short file can use each of its messages twice within the next, so the total is limited.
  DataType typeOfMessage(const pb::Descriptor& message) {
    constexpr int mostFields = 2000;
    if (isWrapper(message)) return typeOfItem(*message.field(0));
    DataType type{.kind = kindOfMessage(message), .tick = 1};
    if (type.kind != DataKind::Struct) return type;
    fields_ += message.field_count();
    if (fields_ > mostFields || !enclosing_.insert(&message).second) return {DataKind::Text};
    for (int index = 0; index < message.field_count(); ++index)
      type.children.emplace_back(typeOfField(*message.field(index))).name =
          message.field(index)->name();
    enclosing_.erase(&message);
    return type;
  }

  std::set<const pb::Descriptor*> enclosing_;
  int fields_ = 0;
};

}  // namespace

DataType dataTypeOfField(const pb::FieldDescriptor& field) {
  return FieldTypeFinder{}.typeOfField(field);
}

}  // namespace osprey::detail
