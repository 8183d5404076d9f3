// The fast path from Parquet to records, for columns that need no conversion. It gives what
// `DatumReader` would.
#pragma once

#include <osprey/detail/dsl/fields/record_builder.hpp>
#include <osprey/detail/kit/source.hpp>

#include "parquet_file.hpp"

namespace osprey::detail {

class FlatRows {
 public:
  /// `schema` must outlive it.
  FlatRows(const ParquetFile& file, const ReadOptions& options, const Schema& schema);

  /// Call it after each `load` of the file.
  void use(const ParquetFile& file);
  /// Returns how many of the `most` rows from `first` on come before one that needs the general
  /// path. It stops early after about 1 MB of text.
  [[nodiscard]] std::int64_t countFlat(std::int64_t first, std::int64_t most) const;
  /// Fills the records from the rows from `first` on, which `countFlat` must have counted.
  void fill(std::int64_t first, RecordRange records);

 private:
  struct Binding {
    std::size_t field = 0;
    FlatColumn column{};
    /// For a struct: the member's type.
    const Schema* member = nullptr;
  };

  void bindMembers(const std::vector<DataType>& fields);
  void fillRecord(std::int64_t row, Record& record);

  const Schema* schema_;
  std::vector<Binding> bindings_;  // empty if the file or the options do not suit it
  bool isUsable_ = false;
  std::vector<const FlatColumn*> checked_;  // with nulls, times or much text

  // For a `Record`.
  SharedNames names_;
  FormatId format_;
  std::vector<Value> values_;
  RecordBuilder builder_;
};

}  // namespace osprey::detail
