// Logical types, which give a stored integer or bytes a meaning such as a time or a decimal.
#pragma once

#include "datum/datum.hpp"

namespace osprey::detail {

/// For a name that Kafka Connect gives, such as `io.debezium.time.MicroTimestamp`, returns the
/// type. For a name that needs no conversion, returns nothing.
std::optional<DataType> connectType(std::string_view name);

/// Gives the value at `index`, which is the last in the tree, its logical type. It is an integer of
/// ticks, the bytes of a decimal, a struct of a decimal's scale and bytes, or a time as text.
void applyLogicalType(DatumTree& tree, std::size_t index, const DataType& type);

}  // namespace osprey::detail
