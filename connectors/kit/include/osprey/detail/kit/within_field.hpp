#pragma once

#include <fmt/format.h>

#include <osprey/kit/decode_error.hpp>

namespace osprey::detail {

/// Adds the field's name to any `DecodeError` that `work` throws.
template <class Name, class Work>
void withinField(const Name& name, Work work) {
  try {
    work();
  } catch (DecodeError& error) {
    error.prependColumn(fmt::to_string(name));
    throw;
  }
}

}  // namespace osprey::detail
