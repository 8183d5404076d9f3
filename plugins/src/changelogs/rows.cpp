#include "changelogs/rows.hpp"

#include <bit>
#include <osprey/detail/core/log.hpp>

namespace osprey::detail::builtin {

Rows rowsOf(const RowChanges& changes) {
  const Port& port = Access::port(changes);
  if (!port.key())
    throw UsageError{
        "changelogs cannot be merged: give the records event time, and merge them before latest"};
  return {port, port};
}

RowChanges changesOf(const Rows& rows, Names key) {
  Access::changes(rows).node().keyFields = std::move(key);
  return RowChanges{Access::changes(rows)};
}

Names keyFieldsOf(const RowChanges& changes) { return Access::port(changes).node().keyFields; }

KeyedStreamProducer<std::string, Record> groupForChangelog(const Records& records,
                                                           const Names& by) {
  if (!by.empty()) return groupByFields(records, by);
  return records.groupByKey([](const Record& /*record*/) { return std::string{}; });
}

Record recordOfKey(const Names& names, std::string_view key) {
  std::vector<Value> values;
  readKeyValues(key, values);
  Record record;
  for (std::size_t index = 0; const Value& value : values)
    RecordAccess::put(record, names.at(index++), value);
  return record;
}

Rows changeEachRow(const Rows& rows, std::function<bool(const std::string&, Record&)> change,
                   const ReadOptions& options) {
  auto apply = [own = std::move(change), skips = options.skipsBadRecords.value_or(false),
                skipped = std::uint64_t{}](const std::string& key, Record& row) mutable {
    try {
      if (own(key, row)) return std::optional{std::move(row)};
    } catch (const DecodeError& error) {
      const std::string message = badRecordOf({}, row, error).message;
      if (!skips)
        throw Error{message + ". With skipBadRecords, the row is left out until it changes"};
      if (std::has_single_bit(++skipped))
        logWarning(fmt::format("leaving out a row, which is number {} in this task: {}", skipped,
                               message));
    }
    return std::optional<Record>{};
  };
  return changeRows<Record>(rows, "MapValuesProducer", std::move(apply));
}

StreamProducer<Update<std::string, Record>> updatesOf(const RowChanges& changes) {
  const StreamProducer<Update<std::string, Record>> updates = rowsOf(changes).updates();
  Access::port(updates).node().stateSettings = describeKey(keyFieldsOf(changes));
  return updates;
}

}  // namespace osprey::detail::builtin
