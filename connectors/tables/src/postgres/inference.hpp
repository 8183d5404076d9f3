// Chooses the columns of a table of records from their fields.
#pragma once

#include "postgres/catalog.hpp"
#include "table_store.hpp"

namespace osprey::detail::postgres {

/// Creates the table, or adds and widens its columns, so that it can hold the changes. It leaves a
/// table alone that Osprey has not created in this way. Call it within a transaction.
void fitColumns(Catalog& catalog, const TableFields& fields, const Changes& changes);

}  // namespace osprey::detail::postgres
