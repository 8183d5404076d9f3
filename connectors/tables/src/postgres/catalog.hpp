// Reads and changes the definition of one table.
#pragma once

#include "postgres/client.hpp"

namespace osprey::detail::postgres {

struct Column {
  std::string name;
  /// As SQL writes it, such as `numeric(10,2)`.
  std::string type;
  bool isKey = false;
  bool isNullable = true;
  bool hasDefault = false;
  bool isGenerated = false;

  /// The quoted name. One that PostgreSQL keeps for itself, such as `xmin`, gets a `_` at its end.
  [[nodiscard]] std::string sqlName() const;
};

/// Call its members within `Client::retry`.
class Catalog {
 public:
  /// `client` must outlive it.
  Catalog(Client& client, std::string_view table, std::vector<std::string> keyNames)
      : client_{&client}, table_{identifier(table)}, keyNames_{std::move(keyNames)} {}

  /// Reads the columns, of which there are none if the table does not exist. The key is the unique
  /// constraint on `keyNames`, or else the primary key or the first one. Throws `Error` if the
  /// table has none.
  void load();
  /// Keeps other connections from changing the table, until the transaction ends. Then loads it.
  void lock();

  // These load the table again. `isInferred` says that its columns come from the fields of records.
  void create(const std::vector<Column>& columns, bool isInferred);
  void add(const Column& column);
  void changeToText(const Column& column);

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  /// An exact name is preferred. One that matches by `sameName` will do, unless `isInferred`.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  /// Whether Osprey has chosen the columns from records, and so may change them.
  [[nodiscard]] bool isInferred() const { return isInferred_; }
  /// The table's quoted name.
  [[nodiscard]] const std::string& table() const { return table_; }

 private:
  void chooseKey();
  [[nodiscard]] std::string definitionOf(const Column& column) const;

  Client* client_;
  std::string table_;
  std::vector<std::string> keyNames_;
  std::vector<Column> columns_;
  bool isInferred_ = false;
};

inline constexpr std::string_view timeType = "timestamp with time zone";
inline constexpr std::size_t longestName = 63;

}  // namespace osprey::detail::postgres
