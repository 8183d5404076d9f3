#include "changelogs/rows.hpp"

namespace osprey::detail::builtin {

Rows rowsOf(const RowChanges& changes) {
  const Port& port = Access::port(changes);
  if (!port.key()) throw UsageError{"changelogs cannot be merged: merge the records before latest"};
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

Rows changeEachRow(const Rows& rows, std::function<bool(const std::string&, Record&)> change) {
  auto apply = [own = std::move(change)](const std::string& key, Record& row) {
    try {
      return own(key, row) ? std::optional{std::move(row)} : std::nullopt;
    } catch (const DecodeError& error) {
      throw Error{badRecordOf({}, row, error).message};
    }
  };
  return changeRows<Record>(rows, "MapValuesProducer", std::move(apply));
}

StreamProducer<Update<std::string, Record>> updatesOf(const RowChanges& changes) {
  const StreamProducer<Update<std::string, Record>> updates = rowsOf(changes).updates();
  Access::port(updates).node().stateSettings = describeKey(keyFieldsOf(changes));
  return updates;
}

}  // namespace osprey::detail::builtin
