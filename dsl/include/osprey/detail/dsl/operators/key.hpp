// A type-erased key selector. It works on a whole batch in one virtual call, so the user's callable
// is inlined although `KeyedStreamProducer<K, T>` does not name its type.
#pragma once

#include <osprey/detail/core/key_group.hpp>
#include <osprey/detail/dsl/callables.hpp>
#include <osprey/detail/dsl/records/describe_record.hpp>
#include <osprey/detail/dsl/records/hash.hpp>
#include <osprey/detail/dsl/records/table_hash.hpp>
#include <osprey/dsl/collector.hpp>

namespace osprey::detail {

/// Computes the keys of a batch. Each task has its own, with its own copy of the selector.
template <class K, class T>
class KeyColumn {
 public:
  virtual ~KeyColumn() = default;
  /// Returns the key of each record. A key is valid until the next call, or until its record is
  /// moved from.
  virtual std::span<const Hashed<K>> select(std::span<const T> records) = 0;
  /// Returns the key group of each record. The span is valid until the next call.
  virtual std::span<const std::uint8_t> groupsOf(std::span<const T> records) = 0;
};

template <class K, class T, class F>
class SelectorKeyColumn final : public KeyColumn<K, T> {
 public:
  explicit SelectorKeyColumn(F selector) : selector_(std::move(selector)) {}

  std::span<const Hashed<K>> select(std::span<const T> records) override {
    const std::span<Hashed<K>> keys = firstRows(keys_, records.size());
    if constexpr (std::is_scalar_v<K>) {
      for (std::size_t row = 0; row < records.size(); ++row) {
        keys[row] = Hashed<K>{std::invoke(selector_, records[row])};
      }
    } else {
      const std::span<std::optional<K>> copies = firstRows(keyCopies_, records.size());
      for (std::size_t row = 0; row < records.size(); ++row) {
        keys[row] = stableKey(std::invoke(selector_, records[row]), records[row], copies[row]);
      }
    }
    return keys;
  }

  std::span<const std::uint8_t> groupsOf(std::span<const T> records) override {
    const std::span<std::uint8_t> groups = firstRows(groups_, records.size());
    for (std::size_t row = 0; row < records.size(); ++row) {
      const std::uint64_t hash =
          hash_(stableKey(std::invoke(selector_, records[row]), records[row], scratchKey_));
      groups[row] = static_cast<std::uint8_t>(keyGroupOf(hash));
    }
    return groups;
  }

 private:
  template <class Item>
  static std::span<Item> firstRows(std::vector<Item>& column, std::size_t rows) {
    if (column.size() < rows) column.resize(rows);
    return {column.data(), rows};
  }

  /// Returns a reference to the key that stays valid after the selector is called again. If that
  /// needs a copy, the copy goes in `slot`.
  template <class Found>
  static const K& stableKey(Found&& found, const T& record, std::optional<K>& slot) {
    // A key inside its record needs no copy. Any other reference may be to a buffer that is reused.
    if constexpr (std::same_as<Found, const K&>) {
      const std::less<> before;
      const void* key = std::addressof(found);
      const T* start = std::addressof(record);
      if (!before(key, start) && before(key, start + 1)) return *static_cast<const K*>(key);
    }
    if constexpr (shapeOf<K> == Shape::Text) {
      slot = std::forward<Found>(found);  // keeps the string's buffer
      return *slot;
    } else {
      return slot.emplace(std::forward<Found>(found));
    }
  }

  F selector_;
  StableHash<K> hash_;
  std::vector<Hashed<K>> keys_;
  std::vector<std::optional<K>> keyCopies_;
  std::optional<K> scratchKey_;
  std::vector<std::uint8_t> groups_;
};

/// Moves each record to the outlet of its key group.
template <class K, class T>
class KeyPartitioner final : public Partitioner {
 public:
  explicit KeyPartitioner(std::unique_ptr<KeyColumn<K, T>> column) : column_{std::move(column)} {}

  void partition(Batch& batch, std::span<Outlet* const> outlets) override {
    constexpr std::size_t leastRowsForEachTask = 32;
    const std::span<T> records = batch.records<T>();
    const std::span<const Timestamp> times = batch.times();
    const std::span<const std::uint8_t> groups = column_->groupsOf(records);
    Timestamp watermark = Timestamp::min();
    forEachRowRange(
        batch, [&](Timestamp moved) { watermark = moved; },
        [&](std::size_t row, std::size_t end) {
          // Filling one outlet at a time is faster, if each gets enough records.
          while (true) {
            const std::size_t count = std::min(end - row, RowsByOwner::mostRows);
            if (count < leastRowsForEachTask * outlets.size()) break;
            owned_.assign(groups.subspan(row, count), outlets.size());
            for (std::size_t task = 0; task < outlets.size(); ++task) {
              outlets[task]->advance(watermark);
              moveRows(batch, row, owned_.of(task), *outlets[task]);
            }
            row += count;
          }
          for (; row < end; ++row) {
            Outlet& outlet = *outlets[ownerOf(groups[row], outlets.size())];
            if (!times.empty()) {
              outlet.advance(watermark);
              outlet.stamp(times[row]);
            }
            emit<T>(outlet, std::move(records[row]));
          }
        });
  }

  std::size_t groupOf(const void* record) override {
    return column_->groupsOf({static_cast<const T*>(record), 1}).front();
  }

 private:
  /// `rows` count from `first`.
  static void moveRows(Batch& batch, std::size_t first, std::span<const std::uint16_t> rows,
                       Outlet& outlet) {
    struct Times {
      const Timestamp* all;
      std::size_t first;
      const std::uint16_t* rows;
      Timestamp operator[](std::size_t index) const { return all[first + rows[index]]; }
    };
    const auto move = [records = batch.records<T>().subspan(first), rows](T* slot,
                                                                          std::size_t index) {
      return makeAt(slot, std::move(records[rows[index]]));
    };
    for (std::size_t index = 0; index < rows.size();)
      index =
          outlet.fill<T>(index, rows.size(), Times{batch.times().data(), first, rows.data()}, move);
  }

  std::unique_ptr<KeyColumn<K, T>> column_;
  RowsByOwner owned_;
};

template <class K, class T>
class TypedKey : public Key {
 public:
  [[nodiscard]] virtual std::unique_ptr<KeyColumn<K, T>> column() const = 0;

  [[nodiscard]] const TypeForm& form() const final { return formOf<K>(); }
  [[nodiscard]] std::unique_ptr<Partitioner> partitioner() const final {
    return std::unique_ptr<Partitioner>{new KeyPartitioner<K, T>{column()}};
  }
};

template <class K, class T, class F>
class SelectorKey final : public TypedKey<K, T> {
 public:
  SelectorKey(F selector, std::string name)
      : selector_(std::move(selector)), name_{std::move(name)} {}

  [[nodiscard]] std::string typeName() const override { return name_; }
  [[nodiscard]] std::unique_ptr<KeyColumn<K, T>> column() const override {
    return std::unique_ptr<KeyColumn<K, T>>{new SelectorKeyColumn<K, T, F>{selector_}};
  }

 private:
  F selector_;
  std::string name_;
};

/// Wraps a selector as a `Key`. `name` is what the printed plan calls the key.
template <class K, class T, class F>
std::shared_ptr<Key> makeKey(F selector, std::string name = typeName<K>()) {
  return std::unique_ptr<Key>{new SelectorKey<K, T, F>{std::move(selector), std::move(name)}};
}

/// `key` must have come from `makeKey<K, T>`.
template <class K, class T>
std::unique_ptr<KeyColumn<K, T>> columnOf(const Key& key) {
  return static_cast<const TypedKey<K, T>&>(key).column();
}

}  // namespace osprey::detail
