// Converts between a decimal's text and its unscaled integer, which formats store in two's
// complement with the most significant byte first.
#pragma once

#include "datum/data_type.hpp"

namespace osprey::detail {

/// Throws `DecodeError` for more than 512 bytes, or a scale beyond 1,000.
std::string decimalOfBytes(std::string_view bytes, std::int64_t scale);

/// Returns the fewest bytes that hold the number, but at least `size`.
std::string bytesOfUnscaled(Int128 unscaled, std::size_t size = 1);

/// `number` must be a JSON number. Throws `DecodeError` if it has too many digits for the type,
/// unless `rounds` is set and they come after the point.
Int128 unscaledOf(std::string_view number, const DataType& type, bool rounds);

}  // namespace osprey::detail
