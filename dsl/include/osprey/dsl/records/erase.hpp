// Describes a record type to the compiler and the runtime, which are not templates.
#pragma once

#include <osprey/dsl/records/ownership.hpp>
#include <osprey/runtime/record_type.hpp>
#include <typeinfo>

namespace osprey::detail {

/// As a person would write it, without namespaces or default arguments: `map<string, int>`.
std::string readableName(const std::type_info& type);

template <class T>
std::string typeName() {
  return readableName(typeid(T));
}

template <class T>
consteval RecordType describeRecord() {
  RecordType type{sizeof(T), alignof(T), typeName<T>, nullptr, nullptr, nullptr, isCopyable<T>};
  if constexpr (!std::is_trivially_copyable_v<T>) {
    type.destroy = [](void* records, std::size_t count) {
      std::destroy_n(static_cast<T*>(records), count);
    };
    type.move = [](void* from, std::size_t count, void* to) {
      std::uninitialized_move_n(static_cast<T*>(from), count, static_cast<T*>(to));
    };
    if constexpr (isCopyable<T>) {
      type.copy = [](const void* from, std::size_t count, void* to) {
        std::uninitialized_copy_n(static_cast<const T*>(from), count, static_cast<T*>(to));
      };
    }
  }
  return type;
}

template <class T>
inline constexpr RecordType recordType = describeRecord<T>();

}  // namespace osprey::detail
