// Reads the saved state of YAML's `aggregate`, without its pipeline.
#pragma once

#include <functional>
#include <osprey/dsl/record.hpp>

namespace osprey::detail::builtin {

struct SavedMeasures {
  /// The accumulator's type, as a checkpoint has it.
  std::string type;
  /// Reads an accumulator, and gives its results so far, under names such as `sum(amount)`.
  std::function<Record(Reader&)> read;
};

/// Returns nothing if these are not the saved settings of an `aggregate`.
std::optional<SavedMeasures> savedMeasuresOf(std::string_view settings);

}  // namespace osprey::detail::builtin
