// Makes a `Datum` of a struct, a `Record` or any other value.
#pragma once

#include <osprey/detail/dsl/fields/value.hpp>
#include <osprey/detail/values/json_tokens.hpp>

#include "datum/datum.hpp"

namespace osprey::detail {

/// Only one thread may call it.
class DatumWriter {
 public:
  /// The result points into `value`, and is valid until the next call.
  const Datum& write(const Schema& schema, const void* value);

 private:
  void add(const Schema& schema, const void* value, std::string_view name);
  void addChildren(const Schema& schema, const void* value, DataKind kind);
  void addField(const Value& value, std::string_view name);
  Datum scalarOf(const Schema& schema, const void* value);

  DatumTree tree_;
  JsonTokens tokens_;
};

}  // namespace osprey::detail
