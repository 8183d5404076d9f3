// All that compiled code knows about the type of a record.
#pragma once

#include <cstddef>
#include <osprey/detail/core/type_form.hpp>
#include <string>
#include <typeinfo>

namespace osprey::detail {

/// There is one constant for each record type. A `count` is a number of consecutive records.
struct RecordType {
  std::size_t size;
  std::size_t alignment;
  std::string (*name)();
  /// Null if there is nothing to destroy.
  void (*destroy)(void* records, std::size_t count);
  /// Constructs at `to` and leaves the originals to be destroyed. Null if copying bytes will do.
  void (*move)(void* from, std::size_t count, void* to);
  /// Null if copying bytes will do, or if the type is not `copyable`.
  void (*copy)(const void* from, std::size_t count, void* to);
  bool copyable;

  // These are null unless the type is encodable.
  const TypeForm& (*form)() = nullptr;
  void (*encode)(const void* record, Writer& writer) = nullptr;
  /// Constructs at `to`.
  void (*decode)(Reader& reader, void* to) = nullptr;
  /// Between processes of the same executable, the record can be sent as its raw bytes.
  bool bitwise = false;
  /// Destroying a record only frees memory, so it does not matter when or where that is done.
  bool ownsOnlyMemory = false;

  /// Appends the line that `print` would write. Null if the type is not printable.
  void (*print)(const void* record, std::string& text) = nullptr;

  /// Compare this to see whether two types are equal, since a shared library may have its own
  /// constant for a type.
  const std::type_info* id = nullptr;
};

}  // namespace osprey::detail
