// The fast path from Parquet to records, for columns that need no conversion. It gives what
// `DatumReader` would.
#pragma once

#include <osprey/detail/dsl/fields/record_builder.hpp>
#include <osprey/kit/options.hpp>

#include "parquet_file.hpp"

namespace osprey::detail {

class FlatRows {
 public:
  /// `schema` must outlive it.
  FlatRows(const ParquetFile& file, const ReadOptions& options, const Schema& schema);

  /// Call it after each `load` of the file.
  void use(const ParquetFile& file);
  /// Returns false if the row needs the general path, and may then have set some members.
  bool fill(std::int64_t row, void* record) {
    return isUsable_ && (names_ ? fillRecord(row, record) : fillStruct(row, record));
  }

 private:
  struct Binding {
    std::size_t field = 0;
    FlatColumn column{};
    /// For a struct: the member's type, and where it is.
    const Schema* member = nullptr;
    std::ptrdiff_t offset = 0;
  };

  void bindMembers(const std::vector<DataType>& fields);
  bool fillStruct(std::int64_t row, void* record);
  bool fillRecord(std::int64_t row, void* record);

  const Schema* schema_;
  std::vector<Binding> bindings_;  // empty if the file or the options do not suit it
  bool isUsable_ = false;
  bool hasOffsets_ = false;

  // For a `Record`.
  SharedNames names_;
  FormatId format_;
  std::vector<Value> values_;
  RecordBuilder builder_;
};

}  // namespace osprey::detail
