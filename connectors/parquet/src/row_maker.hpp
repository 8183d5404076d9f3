// Makes the row of each record that a Parquet sink gets, and finds the types of the columns.
#pragma once

#include <osprey/detail/files/parquet_factories.hpp>

#include "datum/converter.hpp"
#include "datum/datum_writer.hpp"

namespace osprey::detail {

class RowMaker {
 public:
  /// The arguments must outlive it. Throws `UsageError` if an option is wrong.
  RowMaker(const ParquetWriteOptions& options, const Schema& schema);

  /// Appends the record's row to what `rowsFor(folder)` returns, in the encoding of a spool. The
  /// folder is empty, or has a slash after each partition. Throws `Error`.
  void add(const void* record, const std::function<std::string&(const std::string&)>& rowsFor);
  /// Widens the types for a row that was made earlier. Throws `Error`.
  void note(const Datum& row);

  /// A struct with the columns that the rows so far need.
  [[nodiscard]] const DataType& type() const { return type_; }
  /// The same, but with no rows it has the columns of `types`. Warns of those that no row has had.
  DataType typeToWrite();
  /// Continues from the `type` of an earlier run.
  void restore(const DataType& earlier);

 private:
  std::string folderOf(const Datum& row);
  std::string dateOf(const Datum& time, const std::string& zone);
  const Datum& withoutPartitions(const Datum& row);
  [[nodiscard]] bool isPartition(std::string_view field) const;
  /// Gives the columns that `types` names their type, once they have their name from the data.
  void applyGivenTypes(const Datum& row);

  const ParquetWriteOptions* options_;
  const Schema* schema_;
  DataType type_;
  std::vector<DataType> given_;
  bool hasWarned_ = false;
  DatumWriter writer_;
  DatumTree tree_;
  DatumConverter converter_;
};

}  // namespace osprey::detail
