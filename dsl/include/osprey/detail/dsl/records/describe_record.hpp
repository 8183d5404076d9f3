// Builds the `RecordType` of a type: the type-erased description that the compiler and the runtime
// use.
#pragma once

#include <osprey/detail/core/record_type.hpp>
#include <osprey/detail/dsl/records/form.hpp>
#include <osprey/detail/dsl/records/format.hpp>
#include <osprey/detail/dsl/records/ownership.hpp>

namespace osprey::detail {

template <class T>
struct UsesCodec {
  static constexpr Verdict verdict = HasCodec<T> ? Verdict::Found : Verdict::SearchParts;
};

/// Whether the destructor of `T`, which is not trivial, only destroys its parts and frees memory.
template <class T>
consteval bool destroysOnlyItsParts() {
  if constexpr (shapeOf<T> == Shape::Product && !TupleLike<T>) {
    // A struct with a destructor of its own has no move constructor, or has only trivial members.
    const auto anyIsNotTrivial = []<class... Parts>(TypeList<Parts...>) {
      return !(std::is_trivially_destructible_v<Parts> && ...);
    };
    return std::is_aggregate_v<T> && std::is_nothrow_move_constructible_v<T> &&
           anyIsNotTrivial(partsOf<T>());
  } else {
    return shapeOf<T> < Shape::Owner;
  }
}

/// A test for `findWithin` that finds a type whose destructor may do more than free memory.
template <class T>
struct MayOwnResource {
  static constexpr Verdict verdict = std::is_trivially_destructible_v<T> ? Verdict::Clear
                                     : destroysOnlyItsParts<T>()         ? Verdict::SearchParts
                                                                         : Verdict::Found;
};

template <class T>
consteval RecordType describeRecord() {
  RecordType type{sizeof(T), alignof(T), typeName<T>, nullptr, nullptr, nullptr, isCopyable<T>};
  type.id = &typeid(T);
  if constexpr (!std::is_trivially_copyable_v<T>) {
    type.destroy = [](void* records, std::size_t count) {
      std::destroy_n(static_cast<T*>(records), count);
    };
    type.ownsOnlyMemory = Encodable<T> && !findWithin<MayOwnResource, T>();
    type.move = [](void* from, std::size_t count, void* to) {
      std::uninitialized_move_n(static_cast<T*>(from), count, static_cast<T*>(to));
    };
    if constexpr (isCopyable<T>) {
      type.copy = [](const void* from, std::size_t count, void* to) {
        std::uninitialized_copy_n(static_cast<const T*>(from), count, static_cast<T*>(to));
      };
    }
  }
  if constexpr (Encodable<T>) {
    type.form = formOf<T>;
    type.encode = [](const void* record, Writer& writer) {
      encode(*static_cast<const T*>(record), writer);
    };
    type.decode = [](Reader& reader, void* to) { ::new (to) T(decode<T>(reader)); };
    if constexpr (std::is_trivially_copyable_v<T>) type.bitwise = !findWithin<UsesCodec, T>();
  }
  if constexpr (isPrintable<T>) {
    type.print = [](const void* record, std::string& text) {
      appendText(text, *static_cast<const T*>(record));
      text += '\n';
    };
  }
  return type;
}

template <class T>
inline constexpr RecordType recordType = describeRecord<T>();

}  // namespace osprey::detail
