// Converts between Arrow's types and `DataType`.
#pragma once

#include <arrow/type_fwd.h>

#include "datum/data_type.hpp"

namespace osprey::detail {

/// The key in a file's metadata that says which run of a job has written it.
inline constexpr const char* runKey = "osprey.run";

/// Returns nothing for a type that Osprey cannot read.
std::optional<DataType> dataTypeOfArrow(const arrow::DataType& type);

/// `type` must have been through `makeWritable`.
std::shared_ptr<arrow::Field> arrowFieldOf(const DataType& type);

/// Replaces what Parquet cannot hold: a struct with no fields becomes text.
void makeWritable(DataType& type);

}  // namespace osprey::detail
