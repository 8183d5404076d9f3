// Buffers the records of a join's two inputs in order of arrival, and sorts them by key only when
// they are read.
#pragma once

#include <osprey/detail/dsl/records/heap_bytes.hpp>
#include <osprey/detail/dsl/records/key_table.hpp>
#include <osprey/detail/dsl/time/keyed_inputs.hpp>
#include <osprey/detail/state/page_allocator.hpp>
#include <osprey/dsl/results.hpp>

namespace osprey::detail {

/// The row numbers of a column, sorted by the id of their key. The rows of one key stay in order.
class RowsByKey {
 public:
  using Id = KeyIndex::Id;

  /// `keyIds` has the id of each row's key. Throws `Error` if there are too many rows.
  RowsByKey(std::span<const Id> keyIds, std::size_t keys);

  /// The rows of the keys from `first` up to, but not including, `last`.
  [[nodiscard]] std::span<const Id> of(std::size_t first, std::size_t last) const {
    return std::span{rows_}.subspan(starts_[first], starts_[last] - starts_[first]);
  }

 private:
  PageVector<Id> starts_;
  PageVector<Id> rows_;
};

/// Each side is one column for all keys, so a key with few records needs no allocation of its own.
template <class K, class Left, class Right>
class JoinBuffer {
 public:
  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return keys_.tableToPrefetch(); }

  template <std::size_t I, class T>
  void add(Side<I> /*side*/, const Hashed<K>& key, T&& record) {
    auto& [keyIds, records] = std::get<I>(columns_);
    keyIds.push_back(keys_.idOf(&keys_.at(key)));
    records.push_back({std::forward<T>(record)});
    if constexpr (MayOwnHeap<std::remove_cvref_t<T>>)
      heapBytes_ += heapBytesOf(records.back().record);
  }

  [[nodiscard]] std::size_t keys() const { return keys_.size(); }
  [[nodiscard]] std::size_t bytes() const {
    return keys_.bytes() + columns_.first.bytes() + columns_.second.bytes() + heapBytes_;
  }

  /// Calls `visit(key, lefts, rights)`, with two ranges of records in order of arrival. Before each
  /// few keys, it calls `prepare(entries)` with the entries that have them.
  template <class Prepare, class Visit>
  void forEach(Prepare prepare, Visit visit) const {
    constexpr std::size_t prefetchGroup = 64;
    const auto& [lefts, rights] = columns_;
    const RowsByKey leftRows{lefts.keyIds, keys_.size()};
    const RowsByKey rightRows{rights.keyIds, keys_.size()};
    for (std::size_t id = 0; id < keys_.size(); ++id) {
      if (id % prefetchGroup == 0) {
        const std::size_t last = std::min(id + prefetchGroup, keys_.size());
        prepare(std::span{keys_.begin() + id, keys_.begin() + last});
        lefts.prefetch(leftRows.of(id, last));
        rights.prefetch(rightRows.of(id, last));
      }
      visit(keys_.begin()[id].key, lefts.at(leftRows.of(id, id + 1)),
            rights.at(rightRows.of(id, id + 1)));
    }
  }

  /// Frees the columns, since those of the next window are already growing.
  void clear() {
    keys_.clear();
    columns_ = {};
    heapBytes_ = 0;
  }

 private:
  template <class T>
  struct Column {
    struct Cell {  // a vector of `bool` itself has no references
      T record;
    };

    PageVector<KeyIndex::Id> keyIds;
    PageVector<Cell> records;

    [[nodiscard]] std::size_t bytes() const {
      return residentBytes(keyIds) + residentBytes(records);
    }

    [[nodiscard]] auto at(std::span<const KeyIndex::Id> rows) const {
      return std::views::transform(
          rows, [all = records.data()](KeyIndex::Id row) -> const T& { return all[row].record; });
    }

    void prefetch(std::span<const KeyIndex::Id> rows) const {
      for (const KeyIndex::Id row : rows) prefetchLine(&records[row]);
    }
  };

  KeyTable<K, Unit> keys_;
  std::pair<Column<Left>, Column<Right>> columns_;
  std::size_t heapBytes_ = 0;
};

}  // namespace osprey::detail
