// Takes the place of `postgres/` in a build without libpq.
#include "table_store.hpp"

namespace osprey::detail {

std::optional<std::string> describePostgres(const std::string& /*url*/) {
  throw UsageError{
      "this Osprey cannot keep a table in PostgreSQL: build it with libpq and OSPREY_POSTGRESQL"};
}

std::unique_ptr<TableStore> openPostgres(const TableLocation& /*location*/,
                                         const std::string& /*table*/,
                                         const TableShape& /*shape*/) {
  return nullptr;
}

}  // namespace osprey::detail
