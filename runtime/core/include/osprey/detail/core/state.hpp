// An operator's state, as bytes: named tables of entries. Keyed state is in sorted runs of rows,
// and the rest is in pieces. Both can move between tasks.
#pragma once

#include <functional>
#include <osprey/core/task_context.hpp>
#include <osprey/core/time.hpp>
#include <osprey/detail/core/type_form.hpp>

namespace osprey::detail {

/// Which task gets a piece when a job is resumed.
enum class Scope : std::uint8_t {
  KeyGroup,   ///< The one that owns the group.
  Task,       ///< The one that saved it. Another number of tasks needs `StateSpec::shareOut`.
  AnyTask,    ///< Any one.
  TaskOrAll,  ///< The one that saved it, or with another number of tasks all of them.
  Feed,       ///< The one that saved it if `OperatorState::feed` is unchanged, or else none.
  Job,        ///< All of them. It is the same in each, so one copy is kept.
};

struct TableSpec {
  std::string_view name;
  Scope scope;
  /// Null unless the scope is `KeyGroup`.
  const TypeForm* key;
  const TypeForm* value;
  /// For a table with keys: gives the key group of an entry that has the present types.
  std::function<std::size_t(Reader entry)> groupOf{};
  /// In place of a key, each entry starts with this many sizes.
  std::size_t leadingSizes = 0;
  /// The `upgrade` of the operator's `Key`.
  void (*upgradeKey)(Reader& saved, Writer& now) = nullptr;

  /// The table in whose rows the entries are kept, which is usually this one. Empty if they are
  /// kept in pieces.
  std::string_view rowsOf{};
  /// Reads a key, and writes it again in the writer's form.
  void (*recodeKey)(Reader& reader, Writer& writer) = nullptr;
  /// A key has a row for each value of this many first bytes of an entry's values.
  std::size_t namespaceBytes = 0;
};

struct SavedTable {
  std::string name;
  std::string keyType;
  std::string valueType;
  /// One piece for each key group, or a single piece if the table has no keys, or none if it is
  /// kept in rows. A piece is a sequence of entries, so two pieces can be concatenated.
  std::vector<std::string> pieces;
};

/// Immutable rows of keyed state, in order of their key group and then of their id.
struct SortedRun {
  /// The file that has the rows. If it is empty, they are in `bytes`.
  std::string path{};
  std::uint64_t offset = 0;
  std::size_t firstGroup = 0;
  /// How many bytes each key group takes, from `firstGroup` on.
  std::vector<std::uint64_t> groupBytes{};
  std::string bytes{};

  [[nodiscard]] std::uint64_t size() const;
  /// The part of this run that has the key groups from `first` up to, but not including, `end`.
  [[nodiscard]] SortedRun ofGroups(std::size_t first, std::size_t end) const;
};

/// What one operator holds in one task.
struct TaskState {
  /// The operator has seen the end of its input. For a spout, it has sent the end.
  bool finished = false;
  /// The watermark of the operator's input, or of its output if it makes watermarks.
  Timestamp watermark = Timestamp::min();
  std::vector<SavedTable> tables;
  /// When a spout is restored: it must skip the input that has arrived since the checkpoint.
  bool skipsToPresent = false;
  /// The keyed state. A row replaces those with the same id in earlier runs.
  std::vector<SortedRun> runs{};

  /// Gives the pieces of the table, which is added if it is not there.
  std::span<std::string> add(const TableSpec& spec);
  /// The total size of all pieces of all tables.
  [[nodiscard]] std::size_t bytes() const;
  /// Returns null if no table has this name.
  [[nodiscard]] const SavedTable* find(std::string_view name) const;
};

/// What an operator keeps in a checkpoint.
struct StateSpec {
  std::vector<TableSpec> tables;
  /// The settings on which the tables' meaning depends, such as the size of a window. A checkpoint
  /// can be restored only if this text is unchanged.
  std::string settings;
  /// The name of a type that the operator must save but cannot encode. Empty if there is none.
  std::string unsavable;
  /// Called once before the tasks start, with whatever the tasks saved in the table of scope
  /// `Task`. Returns the pieces for tasks 0, 1 and so on, which may be fewer than the tasks. Throws
  /// `Error` to refuse.
  std::function<std::vector<std::string>(std::span<const SavedTable> saved, const TaskContext& job)>
      shareOut;
  /// What the program has given to `migrateState`.
  std::vector<StateMigration> migrations;

  [[nodiscard]] bool empty() const { return tables.empty() && unsavable.empty(); }
  /// Whether the operator has keyed state, or may have some that it cannot save.
  [[nodiscard]] bool hasRows() const;
};

/// Reads the entries of one saved table.
class TableReader {
 public:
  /// `table` may be null, and must outlive the reader.
  explicit TableReader(const SavedTable* table);

  /// Returns a reader that stands at the next entry, or null after the last entry.
  Reader* next();

 private:
  std::span<const std::string> pieces_;
  Reader reader_{{}};
};

}  // namespace osprey::detail
