// A named key-value table that outlives the job. docs/tables.md says how it is stored.
#pragma once

#include <osprey/tables/stored_table.hpp>

namespace osprey {

/// A handle to a key-value table in SQLite, Redis or PostgreSQL. Only one thread at a time may call
/// it, and each copy has its own connection. A call throws `Error` if the store fails.
template <class K, class V>
class Table {
 public:
  using key_type = K;
  using mapped_type = V;

  /// Makes a table for use as a member of a spout, bolt or sink. That part's `configure` must pass
  /// it to `Configurer::uses`.
  explicit Table(std::string name)
      : table_{std::move(name), detail::writtenColumnOf<K>(), detail::columnOf<V>()} {}

  /// Makes a table for use outside a job. The first read or write creates the table if it does not
  /// exist. Throws `UsageError` if the name or a setting is wrong.
  Table(std::string name, const Config& config) : Table{std::move(name)} { table_.locate(config); }

  /// The built-in plugins call this, so that PostgreSQL can give each field a column.
  Table(std::string name, detail::TableFields fields)
      : table_{std::move(name), detail::writtenColumnOf<K>(), detail::columnOf<V>(),
               std::move(fields)} {}

  /// Declares the table to the job. `Configurer::uses` calls this. Throws `UsageError` if the name
  /// or a setting is wrong.
  void configure(Configurer& configurer) { table_.declare(configurer, false); }

  /// Returns the table's name.
  [[nodiscard]] const std::string& name() const { return table_.name(); }

  /// Returns the value of `key`, or nothing if the table lacks the key. Throws `Error` if the store
  /// fails, or the stored text is not a `V`.
  [[nodiscard]] std::optional<V> get(const K& key) const {
    std::optional<V> value{std::in_place};
    if (!table_.get(&key, &*value)) value.reset();
    return value;
  }

  /// Stores `value` under `key` at once, without waiting for a checkpoint. Throws `Error` if the
  /// store fails.
  void put(const K& key, const V& value) {
    detail::requireStoredWhole<V>();
    change(key, &value);
  }
  /// Removes `key` at once, if the table has it. Throws `Error` if the store fails.
  void erase(const K& key) { change(key, nullptr); }

  /// Calls `visit(key, value)` once for each entry, in no fixed order. `visit` may change the
  /// table, and the scan may or may not see changes that are made while it runs. Throws `Error` if
  /// the store fails, or an entry cannot be decoded.
  template <std::invocable<K, V> F>
  void scan(F visit) const {
    table_.scan([&](const detail::StoredTable::Fill& fill) {
      K key{};
      V value{};
      fill(&key, &value);
      visit(std::move(key), std::move(value));
    });
  }

 private:
  void change(const K& key, const V* value) {
    detail::Changes changes;
    table_.addChange(changes, &key, value);
    table_.apply(changes);
  }

  detail::StoredTable table_;
};

}  // namespace osprey
