// Converts between the stored text of a key or a value, and a JSON value for each column.
// PostgreSQL itself converts those to and from the columns' types.
#pragma once

#include <osprey/detail/values/json_tokens.hpp>

#include "postgres/conversions.hpp"
#include "postgres/layout.hpp"

namespace osprey::detail::postgres {

/// The JSON of each column. It is empty for a column that the entry does not mention.
using Cells = std::vector<std::string>;

/// Only one thread may call it.
class CellMaker {
 public:
  /// `catalog` and `client` must outlive it.
  CellMaker(const Catalog& catalog, const Client& client, const std::optional<TableFields>& fields)
      : catalog_{&catalog},
        client_{&client},
        hasFields_{fields.has_value()},
        converter_{fields ? fields->format : ValueFormat{}} {}

  /// Sets the cells that the text has. Throws `Error` for what no column can hold.
  void fill(const Binding& binding, const std::string& stored, Cells& cells);

 private:
  void fillParts(const Binding& binding, const JsonToken& token, Cells& cells);
  void setCell(std::size_t index, std::string json, Cells& cells);

  const Catalog* catalog_;
  const Client* client_;
  bool hasFields_;
  CellConverter converter_;
  JsonTokens tokens_;
  std::string scratch_;
};

/// Returns the JSON for one field of a record that is stored as plain text. In a key, only the
/// usual spelling of a number is one, so that two keys never become the same.
std::string jsonOfField(const std::string& text, bool isKey);

/// Returns the SQL that gives a column's cell.
std::string selectCell(const Column& column);

/// Returns the stored text of a key or a value. `row` has what `selectCell` gives for each column.
std::string storedTextOf(const Binding& binding, const Row& row, const Catalog& catalog);

}  // namespace osprey::detail::postgres
