#include "checkpoint/migration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <osprey/detail/core/conversion.hpp>
#include <osprey/detail/core/key_group.hpp>
#include <osprey/detail/state/held_records.hpp>
#include <random>

#include "state/change_log.hpp"

namespace osprey::detail {
namespace {

using enum Conversion::Extent;

/// A key cannot gain a member, since the state of one saved key would belong to several.
std::optional<Conversion> conversionOfKey(const SavedTable& table, const TableSpec& spec) {
  if (spec.key == nullptr) return std::nullopt;
  const auto change = [&] {
    return fmt::format("its key was {}, and is now {}", table.keyType, toText(*spec.key));
  };
  try {
    Conversion conversion{table.keyType, *spec.key};
    if (conversion.extent() != MoreValues) return conversion;
  } catch (const Error&) {
    throw Error{change()};
  }
  throw Error{change()};
}

Conversion conversionOfValue(const SavedTable& table, const TableSpec& spec, const StateSpec& all) {
  try {
    return {table.valueType, *spec.value, all.migrations};
  } catch (const Error& change) {
    throw Error{fmt::format("its state has another type: {}", change.what())};
  }
}

void copyLeadingSizes(const TableSpec& spec, Reader& reader, Writer& writer) {
  for (std::size_t i = 0; i < spec.leadingSizes; ++i) writer.writeSize(reader.readSize());
}

void updateTypes(SavedTable& table, const TableSpec& spec) {
  if (spec.key != nullptr) table.keyType = toText(*spec.key);
  table.valueType = toText(*spec.value);
}

const TableSpec* findSpec(const StateSpec& spec, std::string_view name) {
  const auto found = std::ranges::find(spec.tables, name, &TableSpec::name);
  return found == spec.tables.end() ? nullptr : &*found;
}

/// Starts the row of a key that has the present type.
void startRow(RowWriter& row, const TableSpec& spec, std::string_view nameSpace,
              std::string_view key) {
  row.start(idPrefixOf(tableIdOf(spec.rowsOf), nameSpace));
  Reader reader{key};
  Writer canonical = row.key();
  spec.recodeKey(reader, canonical);
  row.setExactKey(key);
  row.group = spec.groupOf(Reader{key});
}

/// Converts the rows of one task.
class RowMigration {
 public:
  RowMigration(const TaskState& saved, const StateSpec& spec) {
    for (const SavedTable& table : saved.tables) {
      const TableSpec* const now = findSpec(spec, table.name);
      if (!table.pieces.empty() || now == nullptr) continue;
      const std::optional<Conversion> key = conversionOfKey(table, *now);
      if (!key) continue;
      const Table added{now, *key, conversionOfValue(table, *now, spec)};
      tables_.emplace(tableIdOf(table.name), added);
      isNeeded_ |= added.key.extent() != SameBytes || added.value.extent() != SameBytes;
    }
  }

  [[nodiscard]] bool isNeeded() const { return isNeeded_; }

  /// The result is valid until the next call.
  StateRow convert(const StateRow& row) {
    const Table& own = tables_.at(row.table());
    if (own.spec->leadingSizes > 0) {
      row_.start(row.id);
    } else {
      Reader saved{row.key()};
      bytes_.clear();
      Writer key{bytes_};
      own.key(saved, key);
      startRow(row_, *own.spec, row.nameSpace(), bytes_);
    }
    forEachEntry(row, [&](TableId id, std::string_view bytes) {
      const Table& table = tables_.at(id);
      Reader saved{bytes};
      bytes_.clear();
      Writer entry{bytes_};
      copyLeadingSizes(*table.spec, saved, entry);
      table.value(saved, entry);
      if (table.spec->leadingSizes > 0) row_.group = table.spec->groupOf(Reader{bytes_});
      row_.startEntry(id).writeBytes(bytes_);
      row_.endEntry();
    });
    return row_.row();
  }

 private:
  struct Table {
    const TableSpec* spec;
    Conversion key;
    Conversion value;
  };

  std::map<TableId, Table> tables_;
  bool isNeeded_ = false;
  RowWriter row_;
  std::string bytes_;
};

void migrateRows(TaskState& saved, const StateSpec& spec,
                 const std::shared_ptr<RunFolder>& scratch) {
  RowMigration migration{saved, spec};
  if (!migration.isNeeded()) return;
  ChangeLog log{scratch, {}};
  mergeRuns(saved.runs, [&](const StateRow& row) { log.put(migration.convert(row)); });
  saved.runs = log.snapshot().await();
}

bool hasEntries(const TaskState& saved, const SavedTable& table) {
  bool found = !std::ranges::all_of(table.pieces, &std::string::empty);
  if (!table.pieces.empty()) return found;
  mergeRuns(saved.runs, [&, wanted = tableIdOf(table.name)](const StateRow& row) {
    forEachEntry(row, [&](TableId id, std::string_view /*bytes*/) { found |= id == wanted; });
  });
  return found;
}

/// Adds the entries of one piece to their rows, which are found by id. `writer` numbers held
/// records.
void addToRows(std::string_view piece, const TableSpec& spec, const Conversion& copyValues,
               std::uint32_t& writer, std::map<std::string, RowWriter>& rows) {
  for (Reader reader{piece}; reader.remaining() > 0;) {
    std::string key;
    std::string values;
    Writer keyWriter{key};
    Writer valueWriter{values};
    spec.leadingSizes > 0 ? copyLeadingSizes(spec, reader, valueWriter)
                          : spec.recodeKey(reader, keyWriter);
    copyValues(reader, valueWriter);

    RowWriter fresh;
    if (Reader sizes{values}; spec.leadingSizes > 0) {
      const Timestamp time{Duration{sizes.readSize()}};
      fresh.start(heldRowId(time, sizes.readSize(), ++writer));
    } else {
      startRow(fresh, spec, std::string_view{values}.substr(0, spec.namespaceBytes), key);
    }
    RowWriter& row = rows.try_emplace(std::string{fresh.row().id}, fresh).first->second;
    row.startEntry(tableIdOf(spec.name)).writeBytes(values);
    row.endEntry();
  }
}

void migratePieces(SavedTable& table, const TableSpec& spec, const StateSpec& all) {
  const std::optional<Conversion> key = conversionOfKey(table, spec);
  const Conversion value = conversionOfValue(table, spec, all);
  const bool regroups =
      key && (key->extent() != SameBytes || key->hadOtherKeys() || spec.upgradeKey != nullptr);
  const bool checksKeys = key && key->mayLackMembers();
  if (!regroups && !checksKeys && value.extent() == SameBytes && !value.mayLackMembers()) return;

  std::vector<std::string> pieces(table.pieces.size());
  std::string entry;
  for (std::size_t group = 0; group < pieces.size(); ++group) {
    const std::string saved = std::exchange(table.pieces[group], {});
    for (Reader reader{saved}; reader.remaining() > 0; entry.clear()) {
      Writer writer{entry};
      copyLeadingSizes(spec, reader, writer);
      if (key && spec.leadingSizes == 0)
        spec.upgradeKey != nullptr ? spec.upgradeKey(reader, writer) : (*key)(reader, writer);
      value(reader, writer);
      const std::size_t owner = regroups || checksKeys ? spec.groupOf(Reader{entry}) : group;
      if (owner != group && !regroups)
        throw Error{"the Codec of its key writes a struct that has gained a member"};
      pieces.at(owner) += entry;
    }
  }
  table.pieces = std::move(pieces);
  updateTypes(table, spec);
}

}  // namespace

void checkTables(const TaskState& saved, const StateSpec& spec, bool mayRegroup) {
  for (const SavedTable& table : saved.tables) {
    const TableSpec* const now = findSpec(spec, table.name);
    if (now == nullptr) {
      // An engine that cannot move keys gives a task its rows later.
      if ((table.pieces.empty() && !mayRegroup) || !hasEntries(saved, table)) continue;
      throw Error{fmt::format("it no longer keeps the table '{}'", table.name)};
    }
    const std::optional<Conversion> key = conversionOfKey(table, *now);
    if (key && key->extent() != SameBytes && !mayRegroup) {
      throw Error{fmt::format(
          "its key was {}, and is now {}, and this engine cannot move keys to other key groups",
          table.keyType, toText(*now->key))};
    }
    static_cast<void>(conversionOfValue(table, *now, spec));
  }
}

void checkOwnsKeys(const TaskState& state, std::size_t task, std::size_t parallelism) {
  for (const SavedTable& table : state.tables) {
    for (std::size_t group = 0; !table.keyType.empty() && group < table.pieces.size(); ++group) {
      if (table.pieces[group].empty() || ownerOf(group, parallelism) == task) continue;
      throw Error{
          "some keys of an earlier release now belong to other tasks, and this engine cannot move "
          "them. Resume once with --parallelism 1, stop the job, and then resume as usual"};
    }
  }
}

void migrateTables(TaskState& saved, const StateSpec& spec, Tables which,
                   const std::shared_ptr<RunFolder>& scratch) {
  if (which == Tables::All) migrateRows(saved, spec, scratch);
  for (SavedTable& table : saved.tables) {
    const TableSpec* const now = findSpec(spec, table.name);
    if (now == nullptr || (which == Tables::Unkeyed && !table.keyType.empty())) continue;
    table.pieces.empty() ? updateTypes(table, *now) : migratePieces(table, *now, spec);
  }
}

void movePiecesToRows(TaskState& state, const StateSpec& spec) {
  std::vector<std::tuple<SavedTable*, const TableSpec*, Conversion>> tables;
  for (SavedTable& table : state.tables) {
    const TableSpec* const now = findSpec(spec, table.name);
    if (now != nullptr && !now->rowsOf.empty() && !table.pieces.empty())
      tables.emplace_back(&table, now, Conversion{toText(*now->value), *now->value});
  }
  if (tables.empty()) return;
  std::uint32_t writer = std::random_device{}();
  state.runs.push_back(writeRunToMemory([&](const VisitRow& visit) {
    for (std::size_t group = 0; group < keyGroups; ++group) {
      std::map<std::string, RowWriter> rows;
      for (auto& [table, now, copyValues] : tables)
        addToRows(std::exchange(table->pieces.at(group), {}), *now, copyValues, writer, rows);
      for (const auto& [id, row] : rows) visit({group, id, row.row().value});
    }
  }));
  for (auto& [table, now, copyValues] : tables) table->pieces.clear();
}

}  // namespace osprey::detail
