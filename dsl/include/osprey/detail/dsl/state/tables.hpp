// The tables in which operators save their state. An operator has a constant for each table, and
// uses it to declare, save and restore, so that the three agree. A table's contents are part of the
// checkpoint format, so they describe the operator's logical state and not its layout in memory.
#pragma once

#include <osprey/detail/core/key_group.hpp>
#include <osprey/detail/core/state.hpp>
#include <osprey/detail/dsl/records/form.hpp>
#include <osprey/detail/dsl/records/hash.hpp>
#include <osprey/detail/dsl/records/heap_bytes.hpp>
#include <osprey/detail/state/keyed_state_base.hpp>

namespace osprey::detail {

template <class... Values>
inline constexpr bool allEncodable = (Encodable<Values> && ...);

/// Adds the table to `state`. If one of its types is not encodable, records that type's name
/// instead.
template <class... Values, class Table>
void declareTable([[maybe_unused]] const Table& table, StateSpec& state) {
  if constexpr (allEncodable<Values...>) {
    state.tables.push_back(table.spec());
  } else {
    for (const auto& [encodable, name] : {std::pair{Encodable<Values>, &typeName<Values>}...}) {
      if (!encodable) state.unsavable = name();
    }
  }
}

/// Calls `take(values...)`. It is a constructor because only braces guarantee that the arguments
/// are evaluated from left to right.
struct CallInOrder {
  template <class Take, class... Values>
  explicit CallInOrder(Take& take, Values&&... values) {
    take(std::forward<Values>(values)...);
  }
};

/// A table without keys, whose entries each consist of `Values`. If one of those types is not
/// encodable, a plan that would save the table is refused.
template <class... Values>
class PlainTable {
 public:
  constexpr PlainTable(std::string_view name, Scope scope) : name_{name}, scope_{scope} {}

  void declare(StateSpec& state) const { declareTable<Values...>(*this, state); }

  /// Adds the table to `state`, and returns a function that appends an entry. The function is valid
  /// as long as `state` is.
  [[nodiscard]] auto saver([[maybe_unused]] TaskState& state) const {
    if constexpr (allEncodable<Values...>) {
      return [&bytes = state.add(spec()).front()](const Values&... values) {
        Writer writer{bytes};
        (writer.write(values), ...);
      };
    } else {
      return [](const Values&...) {};
    }
  }

  /// Calls `take(values...)` for each entry.
  template <class Take>
  void restore([[maybe_unused]] const TaskState& state, [[maybe_unused]] Take take) const {
    if constexpr (allEncodable<Values...>) {
      for (TableReader entries{state.find(name_)}; Reader* reader = entries.next();) {
        CallInOrder{take, reader->read<Values>()...};
      }
    }
  }

  [[nodiscard]] TableSpec spec() const { return {name_, scope_, nullptr, &formOfAll<Values...>()}; }

 private:
  std::string_view name_;
  Scope scope_;
};

template <class K>
std::size_t groupOfEntry(Reader entry) {
  return keyGroupOf(StableHash<K>{}(entry.read<K>()));
}

template <class K>
void recodeKey(Reader& reader, Writer& writer) {
  writer.write(reader.read<K>());
}

/// A table of a `KeyedState`. Its entries each consist of `Values`, and are kept in the row of
/// their key. A key may have several entries, which keep their order.
template <class K, class... Values>
class KeyedTable {
 public:
  /// `name` must be in `rowTables`.
  consteval explicit KeyedTable(std::string_view name) : name_{name}, id_{tableIdOf(name)} {
    static_cast<void>(rowTables.at(id_));
  }

  /// A table whose entries are kept in the rows of `owner`.
  [[nodiscard]] consteval KeyedTable inRowsOf(const auto& owner) const {
    KeyedTable table = *this;
    table.rowsOf_ = rowTables.at(owner.format().table);
    return table;
  }

  /// A table in which a key has a row for each value of the first of `Values`.
  [[nodiscard]] consteval KeyedTable withNamespaces() const {
    KeyedTable table = *this;
    table.namespaceBytes_ = sizeof(std::tuple_element_t<0, std::tuple<Values...>>);
    return table;
  }

  void declare(StateSpec& state) const { declareTable<Values...>(*this, state); }

  /// The format of rows that have this table's entries, and those of `others`.
  [[nodiscard]] constexpr RowFormat format(const auto&... others) const {
    constexpr bool hidesHeap = (findWithin<HidesHeap, Values>().has_value() || ...);
    return {id_, allEncodable<Values...> && (others.format().isEncodable && ...),
            hidesHeap || (others.format().hidesHeap || ...)};
  }

  void put([[maybe_unused]] RowWriter& row, [[maybe_unused]] const Values&... values) const {
    if constexpr (allEncodable<Values...>) {
      Writer writer = row.startEntry(id_);
      (writer.write(values), ...);
      row.endEntry();
    }
  }

  /// Calls `take(values...)` for each of the row's entries in this table.
  template <class Take>
  void forEach([[maybe_unused]] const StateRow& row, [[maybe_unused]] Take take) const {
    if constexpr (allEncodable<Values...>) {
      forEachEntry(row, [&](TableId table, std::string_view bytes) {
        if (Reader reader{bytes}; table == id_) CallInOrder{take, reader.read<Values>()...};
      });
    }
  }

  /// Returns `make(values...)` for the row's entry in this table. Throws `Error` if it has several.
  template <class Make>
  [[nodiscard]] auto only(const StateRow& row, Make make) const {
    std::optional<std::invoke_result_t<Make&, Values&&...>> value;
    forEach(row, [&](Values&&... values) {
      if (value) refuseEqualSavedKeys();
      value.emplace(make(std::move(values)...));
    });
    return std::move(value).value();  // NOLINT(bugprone-unchecked-optional-access)
  }

  [[nodiscard]] TableSpec spec() const {
    return {.name = name_,
            .scope = Scope::KeyGroup,
            .key = &formOf<K>(),
            .value = &formOfAll<Values...>(),
            .groupOf = groupOfEntry<K>,
            .rowsOf = rowsOf_,
            .recodeKey = recodeKey<K>,
            .namespaceBytes = namespaceBytes_};
  }

 private:
  std::string_view name_;
  TableId id_;
  std::string_view rowsOf_ = name_;
  std::size_t namespaceBytes_ = 0;
};

}  // namespace osprey::detail
