// Reads the values of an Arrow array.
#pragma once

#include <arrow/array.h>

#include "datum/datum.hpp"
#include "flat_column.hpp"

namespace osprey::detail {

class ArrowColumn {
 public:
  /// `type` is what `dataTypeOfArrow` gives for the array, and must outlive this.
  ArrowColumn(const std::shared_ptr<arrow::Array>& array, const DataType& type);

  /// Adds one value. `datum` has the name and the format that it gets. Throws `DecodeError`.
  void add(DatumTree& tree, std::int64_t row, Datum datum) const;

  /// Returns nothing unless the column is of one of the usual types.
  [[nodiscard]] std::optional<FlatColumn> flat() const;

 private:
  template <class T>
  [[nodiscard]] T at(std::int64_t row) const {
    return static_cast<const T*>(values_)[row];
  }
  template <class Array>
  [[nodiscard]] const Array& as() const {
    return static_cast<const Array&>(
        *array_);  // NOLINT(*-static-cast-downcast): `id_` says what it is
  }

  [[nodiscard]] Int128 integerAt(std::int64_t row) const {
    const bool isSigned = type_->isSigned;
    if (width_ == 8) return isSigned ? Int128{at<std::int64_t>(row)} : at<std::uint64_t>(row);
    if (width_ == 4) return isSigned ? Int128{at<std::int32_t>(row)} : at<std::uint32_t>(row);
    if (width_ == 2) return isSigned ? Int128{at<std::int16_t>(row)} : at<std::uint16_t>(row);
    return isSigned ? Int128{at<std::int8_t>(row)} : at<std::uint8_t>(row);
  }

  void readScalar(DatumTree& tree, std::int64_t row, Datum& datum) const;
  [[nodiscard]] std::string_view bytesAt(std::int64_t row) const;
  /// Returns the first row of a list's elements, and the row after the last.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> elementsOf(std::int64_t row) const;
  void addChildren(DatumTree& tree, std::int64_t row) const;

  std::shared_ptr<arrow::Array> array_;
  const DataType* type_;
  arrow::Type::type id_;
  bool hasNulls_;
  const void* values_ = nullptr;  // for a type of a fixed width
  int width_ = 0;
  std::vector<ArrowColumn> children_;  // a dictionary has its values here
};

}  // namespace osprey::detail
