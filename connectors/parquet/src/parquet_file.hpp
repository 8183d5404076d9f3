// Reads the rows of one Parquet file.
#pragma once

#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include "arrow_column.hpp"

namespace osprey::detail {

/// Every member throws an `Error` that names the file, if that is damaged or cannot be read.
class ParquetFile {
 public:
  /// Reads the footer. Only the columns for which `wanted(name)` is true are read later. Their
  /// values get `format`, with their declared type.
  ParquetFile(std::string path, const ValueFormat& format,
              const std::function<bool(std::string_view)>& wanted);

  [[nodiscard]] std::uint64_t rowGroups() const { return starts_.size() - 1; }
  /// The number of the group's first row, from 0. `rowGroups()` gives the number of all rows.
  [[nodiscard]] std::uint64_t startOf(std::uint64_t group) const { return starts_.at(group); }

  /// Returns what `ParquetOutput::finish` was given, or an empty text.
  [[nodiscard]] std::string run() const;

  /// Moves to `row`, and reads no further than the end of the group before `endGroup`.
  void seek(std::uint64_t row, std::uint64_t endGroup);
  /// Loads the next rows if those that are loaded have been passed. Returns how many are ready.
  std::int64_t load();
  void advance(std::int64_t rows = 1) { row_ += rows; }

  /// Adds the current row's values. Throws `DecodeError`.
  void addFields(DatumTree& tree) const;

  [[nodiscard]] const std::vector<DataType>& fields() const { return fields_; }
  // These two change at `load`.
  [[nodiscard]] const ArrowColumn& column(std::size_t field) const { return columns_[field]; }
  [[nodiscard]] std::int64_t rowInColumns() const { return row_; }

 private:
  void open();
  void select(const ValueFormat& format, const std::function<bool(std::string_view)>& wanted);
  void check(const arrow::Status& status) const;

  std::string path_;
  arrow::CappedMemoryPool pool_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::vector<std::uint64_t> starts_{0};
  std::vector<DataType> fields_;
  std::vector<FormatId> formats_;
  std::vector<int> leaves_;

  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::vector<ArrowColumn> columns_;
  std::int64_t loaded_ = 0;
  std::int64_t row_ = 0;  // it is beyond `loaded_` while rows are skipped
  std::int64_t rowsToLoad_ = 0;
};

}  // namespace osprey::detail
