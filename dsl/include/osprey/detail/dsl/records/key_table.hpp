// The hash table for keyed state. It compares keys with `SameKey`. Osprey has its own table because
// a batch knows its keys in advance, and library tables cannot prefetch a key.
#pragma once

#include <osprey/detail/core/flush_flag.hpp>
#include <osprey/detail/dsl/records/compare.hpp>
#include <osprey/detail/dsl/records/table_hash.hpp>
#include <osprey/detail/state/key_index.hpp>
#include <span>

namespace osprey::detail {

/// The part of a `KeyTable` that does not depend on its types. That is enough to prefetch entries.
class KeyTableBase {
 public:
  /// How many records ahead an entry is prefetched. Its index slot is prefetched twice as far
  /// ahead.
  static constexpr std::size_t prefetchDistance = 32;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// The memory of the index and the entries, without what those own.
  [[nodiscard]] std::size_t bytes() const {
    return index_.bytes() + residentBytes(entries_.bytes(), size_ * entryBytes_);
  }

  /// Returns this table, or null if it is so small that it will be in the CPU cache anyway. The
  /// limit is low, because the other operators and tasks on a core use the same cache.
  [[nodiscard]] const KeyTableBase* tableToPrefetch() const {
    constexpr std::size_t cachedBytes = 32U << 10U;
    return size_ * (entryBytes_ + sizeof(std::uint64_t)) < cachedBytes ? nullptr : this;
  }

  /// Prefetches all of `keys` at once, so that their cache misses overlap.
  template <class K>
  void prefetch(std::span<const Hashed<K>> keys) const {
    for (const Hashed<K>& key : keys) index_.prefetch(key.hash());
    for (const Hashed<K>& key : keys) fetchEntry(key.hash());
  }

  /// Prefetches the keys that follow `keys[row]`. Call it for each row in turn, before the row's
  /// lookup, so that later cache misses overlap with the work on this row.
  template <class K>
  [[gnu::always_inline]] void prefetchAhead(std::span<const Hashed<K>> keys,
                                            std::size_t row) const {
    if (row == 0) [[unlikely]] {
      prefetch(keys.first(std::min(keys.size(), 2 * prefetchDistance)));
    }
    if (row + (2 * prefetchDistance) < keys.size())
      index_.prefetch(keys[row + (2 * prefetchDistance)].hash());
    if (row + prefetchDistance < keys.size()) fetchEntry(keys[row + prefetchDistance].hash());
  }

 private:
  template <class K, class V>
  friend class KeyTable;

  explicit KeyTableBase(std::size_t entryBytes) : entryBytes_{entryBytes} {}

  /// Computes the address as an integer, since the index's guess may be far outside the entries.
  [[gnu::always_inline]] void fetchEntry(std::uint64_t hash) const {
    const auto first =
        reinterpret_cast<std::uintptr_t>(entries_.as<void>()) + (index_.guess(hash) * entryBytes_);
    // NOLINTBEGIN(performance-no-int-to-ptr)
    prefetchLine(reinterpret_cast<const void*>(first));
    prefetchLine(reinterpret_cast<const void*>(first + entryBytes_ - 1));
    // NOLINTEND(performance-no-int-to-ptr)
  }

  KeyIndex index_{KeyIndex::leastCapacity};
  PageBuffer entries_;
  std::size_t entryBytes_;
  std::size_t size_ = 0;
};

/// A map from `K` to `V`. Entries are contiguous and in order of insertion, so frequent keys tend
/// to share cache lines. Adding an entry may move all of them. Erasing one moves the last entry
/// into its place. Not thread-safe.
template <class K, class V>
class KeyTable : public KeyTableBase {
 public:
  struct Entry {
    K key;
    [[no_unique_address]] V value;
  };

  KeyTable() : KeyTableBase{sizeof(Entry)} {}
  KeyTable(const KeyTable&) = delete;
  KeyTable& operator=(const KeyTable&) = delete;
  ~KeyTable() { std::destroy(begin(), end()); }

  [[nodiscard]] Entry* begin() const { return entries_.as<Entry>(); }
  [[nodiscard]] Entry* end() const { return begin() + size_; }

  /// Returns the key's entry, or null.
  [[nodiscard]] Entry* find(const Hashed<K>& key) const {
    const KeyIndex::Id id = index_.find(
        key.hash(), [&](KeyIndex::Id at) { return SameKey<K>{}(begin()[at].key, *key); });
    if (id == KeyIndex::none) return nullptr;
    Entry* const entry = begin() + id;
    if (entry == nullptr) __builtin_unreachable();
    return entry;
  }

  /// Returns the key's entry. If the key is new, adds it with the value `create()`.
  template <class Create>
  Entry& at(const Hashed<K>& key, Create create) {
    Entry* const known = find(key);
    return known != nullptr ? *known : add(key, create());
  }

  Entry& at(const Hashed<K>& key) {
    return at(key, [] { return V{}; });
  }

  /// Adds an entry. The key must not be in the table.
  [[gnu::noinline]] Entry& add(const Hashed<K>& key, V&& value) {
    if (size_ == capacity_) reallocate(std::max(2 * capacity_, KeyIndex::leastCapacity));
    Entry& entry = *::new (end()) Entry{*key, std::move(value)};
    index_.insert(key.hash(), static_cast<KeyIndex::Id>(size_++));
    return entry;
  }

  void erase(Entry* entry) {
    Entry* const last = end() - 1;
    index_.erase(tableHash(entry->key), idOf(entry));
    if (entry != last) {
      index_.renumber(tableHash(last->key), idOf(last), idOf(entry));
      replace(*entry, *last);
    }
    std::destroy_at(last);
    --size_;
  }

  void erase(const Hashed<K>& key) {
    if (Entry* const entry = find(key)) erase(entry);
  }

  /// Erases all entries. Keeps the memory if at least a quarter of it was in use, since as many
  /// keys will probably come again.
  void clear() {
    std::destroy(begin(), end());
    if (std::exchange(size_, 0) >= capacity_ / 4) return index_.clear();
    index_ = KeyIndex{KeyIndex::leastCapacity};
    entries_ = {};
    capacity_ = 0;
  }

  /// Frees the memory that no entry uses.
  void shrink() {
    if (size_ < capacity_ / 4)
      return reallocate(std::bit_ceil(std::max(2 * size_, KeyIndex::leastCapacity)));
    entries_.release(size_ * sizeof(Entry));
  }

  /// Returns the entry's position in the table.
  [[nodiscard]] KeyIndex::Id idOf(const Entry* entry) const {
    return static_cast<KeyIndex::Id>(entry - begin());
  }

 private:
  /// Destroys and reconstructs the entry, since a value need not be assignable. If the move throws,
  /// the program terminates, since the old entry is already gone.
  static void replace(Entry& entry, Entry& with) noexcept {
    std::destroy_at(&entry);
    ::new (&entry) Entry{std::move(with)};
  }

  /// Frees the old entries as it goes, so that a large table never exists twice.
  void reallocate(std::size_t capacity) {
    constexpr std::size_t step = 1 + ((std::size_t{8} << 20U) / sizeof(Entry));
    KeyIndex index{capacity};
    PageBuffer entries{capacity * sizeof(Entry), std::max(alignof(Entry), cacheLine)};
    for (const Entry& entry : *this) index.insert(tableHash(entry.key), idOf(&entry));
    index_ = std::move(index);
    for (std::size_t first = 0; first < size_; first += step) {
      const std::size_t count = std::min(step, size_ - first);
      relocate(begin() + first, count, entries.as<Entry>() + first);
      if (count == step) entries_.release(0, (first + count) * sizeof(Entry));
    }
    entries_ = std::move(entries);
    capacity_ = capacity;
  }

  /// If a move throws, the program terminates, as in `replace`.
  static void relocate(Entry* from, std::size_t count, Entry* to) noexcept {
    std::uninitialized_move_n(from, count, to);
    std::destroy_n(from, count);
  }

  std::size_t capacity_ = 0;
};

}  // namespace osprey::detail
