// Fills a struct, a `Record` or any other value from a `Datum`.
#pragma once

#include <osprey/detail/dsl/fields/record_builder.hpp>
#include <osprey/detail/kit/local_times.hpp>
#include <osprey/detail/kit/scalars.hpp>
#include <osprey/kit/options.hpp>

#include "datum/datum.hpp"

namespace osprey::detail {

/// Fields match by name as in JSON. A value of another type than its field is read from its text,
/// as it would be from a file. Only one thread may call it.
class DatumReader {
 public:
  /// The arguments must outlive it.
  DatumReader(const ReadOptions& options, PreviousTimes& previous);

  /// `value` must be default-constructed. Throws `DecodeError`.
  void read(const Datum& root, const Schema& schema, void* value);

  /// Whether `read` may use a field at the top level that the input calls `name`.
  [[nodiscard]] bool uses(std::string_view name, const Schema& schema) const;

 private:
  void readAny(const Datum& datum, const Schema& schema, void* value, bool isRoot = false);
  void readScalar(const Datum& datum, const Schema& schema, void* value);
  void readComposite(const Datum& datum, const Schema& schema, void* value, bool isRoot);
  void readStruct(const Datum& object, const Schema& schema, void* whole, bool isRoot);
  void readTuple(const Datum& parts, const Schema& schema, void* tuple);
  void readVariant(const Datum& datum, const Schema& schema, void* variant);
  void readItems(const Datum& items, const Schema& schema, void* container);
  void readRecord(const Datum& object, Record& record, bool isRoot);
  [[nodiscard]] const Datum* findMember(const Datum& object, const Schema& schema,
                                        std::size_t child, bool isRoot) const;
  [[nodiscard]] std::string_view renamed(std::string_view name) const;
  Value valueOf(const Datum& datum);

  const ReadOptions* options_;
  PreviousTimes* previous_;
  FormatId format_;
  FieldHash field_ = 0;  // of the positions of the members that lead to the current value
  ScalarReader strings_;
  PreviousTimes timesOfNumbers_;
  ScalarReader numbers_;

  // For a `Record`.
  LocalTimeMarker localTimes_;
  RecordBuilder builder_;
  FieldNamesCache cache_;
  std::vector<std::string_view> names_;
  std::vector<Value> values_;
  std::deque<std::string> texts_;
};

/// Returns `options` with a point as the decimal mark, as the text of every typed number has.
ValueFormat formatOfTypedValues(ValueFormat options);

}  // namespace osprey::detail
