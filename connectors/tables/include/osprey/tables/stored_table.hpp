// A table with its types erased: where it is, and how its keys and values become text.
#pragma once

#include <map>
#include <osprey/detail/dsl/records/form.hpp>
#include <osprey/detail/kit/schema_of.hpp>
#include <osprey/detail/values/value_format.hpp>
#include <osprey/dsl/parts.hpp>

namespace osprey::detail {

/// Maps a key to its new value, or to nothing if the key is erased. Both are in their stored form.
using Changes = std::map<std::string, std::optional<std::string>>;

struct ColumnType {
  const Schema* schema;
  const TypeForm* form;
  std::string (*name)();
};

template <class T>
ColumnType columnOf() {
  if constexpr (checkReadable<T>()) return {&schemaOf<T>(), &formOf<T>(), typeName<T>};
  return {};
}

template <class T>
struct HasUnnamedMember {
  static constexpr Verdict verdict = AnyScalar<T> ? Verdict::Clear
                                     : OmitsMembers<T> || HidesMember<T>
                                         ? Verdict::Found
                                         : Verdict::SearchShownParts;
};

/// Applies to keys, and to values that are written. A value that is only read may have members that
/// are not named.
template <class T>
constexpr void requireStoredWhole() {
  static_assert(!findWithin<HasUnnamedMember, T>(),
                "osprey: a table stores fields by name, so OSPREY_FIELDS must name every member "
                "of a key, and of a value that is written");
}

template <class T>
ColumnType writtenColumnOf() {
  requireStoredWhole<T>();
  return columnOf<T>();
}

/// The names of the fields that a pipeline stores as a key and as a value. One field is stored as
/// its plain text, and several as a JSON object. A value with no names is a whole record.
struct TableFields {
  std::vector<std::string> key;
  std::vector<std::string> value;
  /// How the times in those fields are written.
  ValueFormat format{};
};

struct TableLocation;

/// Connects when it is first used. Each copy has a connection of its own, and only one thread at a
/// time may call a copy.
class StoredTable {
 public:
  /// Decodes the current entry into a default-constructed key and value.
  using Fill = std::function<void(void* key, void* value)>;

  StoredTable(std::string name, ColumnType key, ColumnType value,
              std::optional<TableFields> fields = {});
  StoredTable(const StoredTable& other);
  StoredTable(StoredTable&& other) noexcept;
  StoredTable& operator=(StoredTable other) noexcept;
  ~StoredTable();

  [[nodiscard]] const std::string& name() const { return name_; }

  // Call one of these two first. They throw `UsageError` if the name or a setting is wrong.
  void locate(const Config& config);
  void declare(Configurer& configurer, bool isWritten);

  bool get(const void* key, void* value) const;
  void scan(const std::function<void(const Fill&)>& visit) const;
  /// Adds one change to `changes`. A null value erases the key.
  void addChange(Changes& changes, const void* key, const void* value) const;
  /// Applies the changes atomically.
  void apply(const Changes& changes) const;

 private:
  struct Connection;

  [[nodiscard]] Connection& connection() const;
  [[nodiscard]] std::string textOfKey(const void* key) const;

  std::string name_;
  ColumnType key_;
  ColumnType value_;
  std::optional<TableFields> fields_;
  std::shared_ptr<const TableLocation> location_;
  mutable std::unique_ptr<Connection> connection_;
};

}  // namespace osprey::detail
