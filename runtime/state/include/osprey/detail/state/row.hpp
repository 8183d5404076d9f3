// Keyed state as bytes. A row has all that one key holds in one table, and is the unit that is
// saved in a checkpoint or moved to disk. docs/checkpoint_format.md has the bytes.
#pragma once

#include <algorithm>
#include <osprey/core/bytes.hpp>

namespace osprey::detail {

/// A table's position in `rowTables`.
using TableId = std::uint8_t;

/// The tables that are kept in rows. Their positions are saved, so add a new one at the end. The
/// first stands for the entry that has a key's exact bytes.
inline constexpr std::array<std::string_view, 17> rowTables{
    "",     "states", "expiry", "keys", "windows",   "retractions", "slices",           "lanes",
    "runs", "left",   "right",  "held", "heldOther", "sessions",    "previousSessions", "attempts",
    "trie"};

constexpr TableId tableIdOf(std::string_view name) {
  return static_cast<TableId>(std::ranges::find(rowTables, name) - rowTables.begin());
}

/// A view of a row.
struct StateRow {
  std::size_t group = 0;
  /// The table, the namespace and the canonical bytes of the key. A namespace tells apart the rows
  /// of one key, such as those for the slices of a window.
  std::string_view id;
  /// A sequence of entries. If it is empty, the row says that its key has been erased.
  std::string_view value;

  [[nodiscard]] TableId table() const { return static_cast<TableId>(id.front()); }
  [[nodiscard]] std::string_view nameSpace() const {
    return id.substr(2, static_cast<std::uint8_t>(id[1]));
  }
  /// The exact bytes of the key.
  [[nodiscard]] std::string_view key() const;
  /// How many bytes the row takes in a sorted run.
  [[nodiscard]] std::size_t size() const;
};

/// The start that the ids of a table's rows in one namespace have in common.
std::string idPrefixOf(TableId table, std::string_view nameSpace = {});

/// Builds one row after another, in the same buffers.
class RowWriter {
 public:
  std::size_t group = 0;

  /// Starts a row with no key and no entries.
  void start(std::string_view idPrefix);
  /// Returns the writer for the key's canonical bytes.
  [[nodiscard]] Writer key() { return Writer{id_, Writer::Form::Canonical}; }
  /// Call it after the key has been written, unless its exact bytes are always canonical.
  void setExactKey(std::string_view bytes);

  /// Starts an entry, and returns the writer for its values. Call `endEntry` after them.
  [[nodiscard]] Writer startEntry(TableId table);
  void endEntry();

  /// The row is valid until this writer is changed.
  [[nodiscard]] StateRow row() const {
    return {group, id_, value_.size() > exactKeyBytes_ ? std::string_view{value_} : ""};
  }

 private:
  std::string id_;
  std::string value_;
  std::size_t exactKeyBytes_ = 0;
  std::size_t entryStart_ = 0;
};

/// Calls `visit(table, bytes)` for each entry of the row. The bytes have the values, and no key.
template <class Visit>
void forEachEntry(const StateRow& row, Visit visit) {
  for (Reader reader{row.value}; reader.remaining() > 0;) {
    const auto table = static_cast<TableId>(reader.readSize());
    const std::string_view bytes = reader.readBytes(reader.readSize());
    if (table != 0) visit(table, bytes);
  }
}

}  // namespace osprey::detail
