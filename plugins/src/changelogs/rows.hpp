// A changelog between the built-in plugins. Its key is made of fields, and its value is a whole
// row.
#pragma once

#include "field_key.hpp"

namespace osprey::detail::builtin {

using Rows = Changelog<std::string, Record>;
using RowChange = Upsert<std::string, Record>;
/// A changelog as a plugin takes and gives it.
using RowChanges = StreamProducer<RowChange>;

/// Throws `UsageError` if several changelogs have been merged.
Rows rowsOf(const RowChanges& changes);
/// `key` has the names of the key's fields.
RowChanges changesOf(const Rows& rows, Names key);
Names keyFieldsOf(const RowChanges& changes);

/// Like `groupByFields`, but with no fields it still groups by key, as a changelog must be.
KeyedStreamProducer<std::string, Record> groupForChangelog(const Records& records, const Names& by);

/// Whether the key is written as `nullKey`.
inline bool isNullKey(const Record& key) {
  return valuesOf(key).size() == 1 && valuesOf(key).front().isNull();
}

/// Returns the key's fields as a record.
Record recordOfKey(const Names& names, std::string_view key);

/// Changes each row in place, and deletes it if `change(key, row)` returns false. Each task has a
/// copy of `change`. If that throws `DecodeError`, the job fails, unless `options` skip bad
/// records. The row is then deleted.
Rows changeEachRow(const Rows& rows, std::function<bool(const std::string&, Record&)> change,
                   const ReadOptions& options = {});

/// Returns the changes that make a difference, each with the row that it replaces.
StreamProducer<Update<std::string, Record>> updatesOf(const RowChanges& changes);

/// Groups the changes for a sink, so that those of one key keep their order at any parallelism.
template <class V>
StreamProducer<Upsert<std::string, V>> byKey(
    const StreamProducer<Upsert<std::string, V>>& changes) {
  return changes.groupByKey(&Upsert<std::string, V>::key);
}

}  // namespace osprey::detail::builtin
