#include "postgres/catalog.hpp"

#include <fmt/ranges.h>

#include <map>
#include <osprey/detail/values/text.hpp>
#include <ranges>
#include <set>

namespace osprey::detail::postgres {
namespace {

constexpr std::string_view inferredMark = "Osprey adds and widens the columns of this table.";

/// Whether it is the name of a system column, with any number of `_` after it.
bool isReserved(std::string_view name) {
  constexpr std::array<std::string_view, 6> systemColumns{"tableoid", "xmin", "cmin",
                                                          "xmax",     "cmax", "ctid"};
  return std::ranges::count(systemColumns, name.substr(0, name.find_last_not_of('_') + 1)) > 0;
}

/// Undoes `Column::sqlName` for an unquoted name.
std::string nameOfColumn(std::string name) {
  if (isReserved(name)) name.pop_back();
  return name;
}

}  // namespace

std::string Column::sqlName() const { return identifier(isReserved(name) ? name + '_' : name); }

void Catalog::load() {
  const std::vector<Row> rows = client_->query(R"(
      SELECT attname, format_type(atttypid, atttypmod), NOT attnotnull,
             atthasdef OR attidentity <> '', attgenerated <> '', obj_description(attrelid, 'pg_class')
      FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
      ORDER BY attnum)",
                                               {table_.c_str()});
  columns_.clear();
  for (const Row& row : rows) {
    columns_.push_back({nameOfColumn(row[0].value_or("")), row[1].value_or(""), false,
                        row[2] == "t", row[3] == "t", row[4] == "t"});
    isInferred_ = row[5] == inferredMark;
  }
  if (!columns_.empty()) chooseKey();
}

void Catalog::chooseKey() {
  const std::vector<Row> rows = client_->query(R"(
      SELECT indexrelid, attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid
      WHERE indrelid = to_regclass($1) AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])
        AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
      ORDER BY indisprimary DESC, indexrelid)",
                                               {table_.c_str()});
  if (rows.empty()) throw client_->failure("it has no primary key, and no unique constraint");
  using Key = std::set<std::optional<std::size_t>>;
  std::map<std::optional<std::string>, Key> keys;
  for (const Row& row : rows) keys[row[0]].insert(find(nameOfColumn(row[1].value_or(""))));
  Key wanted;
  for (const std::string& name : keyNames_) wanted.insert(find(name));
  const bool exists = std::ranges::count(keys | std::views::values, wanted) > 0;
  for (const std::optional<std::size_t>& index : exists ? wanted : keys[rows.front()[0]]) {
    if (index) columns_[*index].isKey = true;
  }
}

void Catalog::lock() {
  client_->query("SELECT pg_advisory_xact_lock(hashtext('osprey'), hashtext($1))",
                 {table_.c_str()});
  load();
}

void Catalog::create(const std::vector<Column>& columns, bool isInferred) {
  std::vector<std::string> definitions;
  std::vector<std::string> key;
  bool keyMayBeNull = false;
  for (const Column& column : columns) {
    definitions.push_back(definitionOf(column));
    if (column.isKey) key.push_back(column.sqlName());
    keyMayBeNull |= column.isKey && column.isNullable;
  }
  client_->query(fmt::format("CREATE TABLE {} ({}, {} ({}))", table_, fmt::join(definitions, ", "),
                             keyMayBeNull ? "UNIQUE NULLS NOT DISTINCT" : "PRIMARY KEY",
                             fmt::join(key, ", ")));
  // Without an identity, PostgreSQL refuses to update a table that is published, as for Debezium.
  if (keyMayBeNull) client_->query(fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL", table_));
  if (isInferred) client_->query(fmt::format("COMMENT ON TABLE {} IS '{}'", table_, inferredMark));
  load();
}

void Catalog::add(const Column& column) {
  client_->query(fmt::format("ALTER TABLE {} ADD COLUMN {}", table_, definitionOf(column)));
  load();
}

void Catalog::changeToText(const Column& column) {
  const std::string name = column.sqlName();
  const std::string text = column.type == timeType
                               ? fmt::format("replace(to_json({}) #>> '{{}}', '+00:00', 'Z')", name)
                               : name + "::text";
  client_->query(
      fmt::format("ALTER TABLE {} ALTER COLUMN {} TYPE text USING {}", table_, name, text));
  load();
}

std::optional<std::size_t> Catalog::find(std::string_view name) const {
  auto found = std::ranges::find(columns_, name, &Column::name);
  if (found == columns_.end() && !isInferred_)
    found = std::ranges::find_if(columns_,
                                 [&](const Column& each) { return sameName(each.name, name); });
  if (found == columns_.end()) return std::nullopt;
  return found - columns_.begin();
}

/// PostgreSQL would cut a long name short without an error.
std::string Catalog::definitionOf(const Column& column) const {
  if (column.name.empty() || column.name.size() > longestName ||
      column.name.find('\0') != std::string::npos) {
    throw client_->failure(fmt::format("a column would be named {}, and a name has 1 to {} bytes",
                                       quoteForMessage(column.name), longestName));
  }
  return fmt::format("{} {}{}", column.sqlName(), column.type,
                     column.isNullable ? "" : " NOT NULL");
}

}  // namespace osprey::detail::postgres
