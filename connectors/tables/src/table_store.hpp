// One connection to one table, whose keys and values are text.
#pragma once

#include <osprey/tables/stored_table.hpp>

#include "table_location.hpp"

namespace osprey::detail {

/// What a store needs in order to give each field a column.
struct TableShape {
  const Schema* key;
  const Schema* value;
  std::optional<TableFields> fields;
};

class TableStore {
 public:
  using Visit = std::function<void(const std::string& key, const std::string& value)>;

  virtual ~TableStore() = default;
  virtual std::optional<std::string> get(const std::string& key) = 0;
  /// Applies the changes atomically.
  virtual void apply(const Changes& changes) = 0;
  /// `visit` may call the store.
  virtual void scan(const Visit& visit) = 0;
};

// These create the table if it does not exist. `location` must outlive the store.
std::unique_ptr<TableStore> openSqlite(const TableLocation& location, const std::string& table);
std::unique_ptr<TableStore> openRedis(const TableLocation& location, const RedisAddress& address,
                                      const std::string& table);
std::unique_ptr<TableStore> openPostgres(const TableLocation& location, const std::string& table,
                                         const TableShape& shape);

/// Returns the server as messages show it, or nothing if the URL is not valid. Throws `UsageError`
/// in a build without PostgreSQL.
std::optional<std::string> describePostgres(const std::string& url);

}  // namespace osprey::detail
