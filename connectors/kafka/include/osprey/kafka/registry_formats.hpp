// What the formats with a schema registry need of a record type. Each is defined by its own
// library, so a program links only to those that it calls.
#pragma once

#include <osprey/detail/kit/messages.hpp>

namespace google::protobuf {  // NOLINT(readability-identifier-naming)
class Message;
}  // namespace google::protobuf

namespace osprey::detail {

class RegistryFormat;

/// A member is null if the type does not support it.
struct PayloadType {
  const Schema* schema = nullptr;
  /// These are set for a class that `protoc` has generated.
  google::protobuf::Message* (*asProtobuf)(void* record) = nullptr;
  const google::protobuf::Message* prototype = nullptr;
};

template <class T>
concept GeneratedMessage = requires(T& record) {
  record.GetReflection();
  T::default_instance();
};

template <class T>
PayloadType payloadTypeOf() {
  PayloadType type;
  if constexpr (GeneratedMessage<T>) {
    type.asProtobuf = [](void* record) -> google::protobuf::Message* { return &as<T>(record); };
    type.prototype = &T::default_instance();
  } else if constexpr (supportsJson<T>) {
    type.schema = &schemaOf<T>();
  }
  return type;
}

/// In `osprey::avro`. `schema` is empty, JSON, or the path of a file with that. Throws
/// `UsageError`.
std::shared_ptr<const RegistryFormat> avroFormat(const std::string& schema);
/// In `osprey::protobuf`. Both arguments may be empty. Throws `UsageError`.
std::shared_ptr<const RegistryFormat> protobufFormat(const std::string& descriptorSet,
                                                     const std::string& message);

}  // namespace osprey::detail
