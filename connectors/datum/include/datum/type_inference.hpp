// Finds a type that holds all the values of a field of a `Record`.
#pragma once

#include "datum/datum.hpp"

namespace osprey::detail {

/// Changes `type` as little as it can, so that it also holds `datum`. Whole numbers and fractions
/// give `double`, and values with nothing else in common give text. Throws `DecodeError` if a
/// struct would have more than 10,000 fields.
void widen(DataType& type, const Datum& datum);

}  // namespace osprey::detail
