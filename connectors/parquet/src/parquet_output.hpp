// Writes one Parquet file.
#pragma once

#include <arrow/builder.h>
#include <arrow/io/file.h>
#include <parquet/arrow/writer.h>

#include <osprey/detail/core/disk.hpp>

#include "datum/converter.hpp"

namespace osprey::detail {

/// Throws `UsageError` if there is no such codec.
arrow::Compression::type codecNamed(const std::string& name);

/// Every member throws `Error` if the file cannot be written, or a value does not fit its column.
class ParquetOutput {
 public:
  /// Creates or empties the file. `type` is a struct. `output` is the sink's path, for messages.
  ParquetOutput(const std::string& path, std::string output, DataType type,
                arrow::Compression::type codec);

  void add(const Datum& row);
  /// Completes the file, and waits until it is on the disk. `run` goes into its metadata.
  void finish(Disk& disk, const std::string& run = {});

 private:
  void append(arrow::ArrayBuilder& builder, const Datum& datum, const DataType& type);
  void appendScalar(arrow::ArrayBuilder& builder, const Datum& datum, const DataType& type);
  void appendFields(arrow::ArrayBuilder& builder, const Datum& datum, const DataType& type);
  void writeRowGroup();
  void check(const arrow::Status& status) const;
  template <class T>
  T checked(arrow::Result<T> result) const {
    check(result.status());
    return std::move(*result);
  }

  std::string output_;
  DataType type_;
  DatumConverter converter_;
  std::unique_ptr<arrow::ArrayBuilder> rows_;
  std::size_t bytes_ = 0;  // roughly, of `rows_`
  std::shared_ptr<arrow::io::FileOutputStream> stream_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace osprey::detail
