// Says which column holds each part of a key and of a value.
#pragma once

#include "postgres/catalog.hpp"
#include "table_store.hpp"

namespace osprey::detail::postgres {

/// A key, a value, or a part of one. It has a column, or else its parts have.
struct Binding {
  /// Its name in the JSON of what encloses it.
  std::string member{};
  /// It is null for the fields of a `Record`.
  const Schema* schema = nullptr;
  std::optional<std::size_t> column{};
  std::vector<Binding> parts{};
  /// It is stored as plain text, and not as JSON. Only a whole key or value can be.
  bool isPlain = false;
};

struct Layout {
  Binding key;
  Binding value;
  /// What a written value has and the table lacks, if anything.
  std::string missing{};
};

/// Returns the columns of a new table. The shape must have no `fields`.
std::vector<Column> columnsFor(const TableShape& shape);

/// Returns the names that the key's columns would have in a new table.
std::vector<std::string> keyNamesOf(const TableShape& shape);

/// Throws `Error` if the table's key is not the shape's.
Layout layoutOf(const TableShape& shape, const Catalog& catalog, const Client& client);

/// Returns the indices of the columns that the binding uses.
std::vector<std::size_t> columnsOf(const Binding& binding);

}  // namespace osprey::detail::postgres
