// Makes records of the rows of one Parquet file.
#pragma once

#include <osprey/detail/kit/source.hpp>

#include "datum/datum_reader.hpp"
#include "flat_rows.hpp"
#include "partition_names.hpp"

namespace osprey::detail {

class RowDecoder final : private Decoder {
 public:
  /// `options` and `schema` must outlive it. Throws as `ParquetFile` does.
  RowDecoder(std::string path, const ReadOptions& options, const Schema& schema);

  [[nodiscard]] ParquetFile& file() { return file_; }

  /// Gives `output` up to `most` rows from where the file is, and moves `position` past them.
  /// Returns false if the file had none left.
  bool emit(RecordOutput& output, Position& position, std::int64_t most);

 private:
  /// Gives `output` at least one row, and returns how many. `offset` is the first one's number.
  std::int64_t emitSome(RecordOutput& output, std::uint64_t offset, std::int64_t most);
  bool decode(std::string_view text, void* record) override;
  const Datum& currentRow();
  /// As JSON, or empty if the row has no such form.
  std::string textOfRow();

  std::string path_;
  const Schema* schema_;
  DatumReader reader_;
  ParquetFile file_;
  std::vector<PartitionValue> partitions_;
  DatumTree tree_;
  FlatRows flat_;
};

}  // namespace osprey::detail
