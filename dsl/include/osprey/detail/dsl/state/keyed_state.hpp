// The one interface through which operators reach keyed state.
#pragma once

#include <osprey/detail/dsl/records/key_table.hpp>
#include <osprey/detail/dsl/state/tables.hpp>
#include <osprey/detail/state/timer_queue.hpp>

namespace osprey::detail {

/// A map from `K` to `V` that notes which entries change, so that a checkpoint saves only those.
/// Cold entries go to disk when the store is trimmed, and come back when they are looked up. So any
/// lookup, like `add` and `erase`, may move the other entries.
///
/// A `Layout` turns values into rows. It has:
/// - `format`, a constant `RowFormat`;
/// - `save(value, RowWriter&)` and `V load(StateRow)`;
/// - with timers, `DueTimes dueTimes(value)` and `schedule(key, value)`, which must not rely on the
///   value's handles;
/// - optionally `restored(value)`, which is called for each value that comes from a checkpoint.
template <class K, class V, class Layout>
class KeyedState final : public KeyedStateBase {
 public:
  using Entry = KeyTable<K, V>::Entry;

  /// The store must outlive it. It restores the table's rows, unless those have namespaces.
  KeyedState(StateStore& owner, Layout layout, bool hasNamespaces = false)
      : KeyedStateBase{owner, Layout::format, MayOwnHeap<K> || MayOwnHeap<V>}, layout_{layout} {
    if (!hasNamespaces) owner.setLoader(Layout::format.table, *this);
  }

  [[nodiscard]] bool empty() const { return table_.empty() && keysOnDisk() == 0; }
  /// The entries that are in memory. A change through this is not noticed.
  [[nodiscard]] const KeyTable<K, V>& inMemory() const { return table_; }
  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return table_.tableToPrefetch(); }

  /// Loads those of the keys that are on disk, in one request.
  void fetch(std::span<const Hashed<K>> keys) {
    if (keysOnDisk() > 0) fetchFromDisk(keys);
  }

  /// Returns the key's entry, or null. The entry counts as changed.
  [[nodiscard]] Entry* find(const Hashed<K>& key) { return mark(lookUp(key), used | changed); }
  /// Like `find`, for a caller that only reads.
  [[nodiscard]] const Entry* peek(const Hashed<K>& key) { return mark(lookUp(key), used); }
  /// Like `find`, for a timer. A key that is on disk has its timers there.
  [[nodiscard]] Entry* findInMemory(const Hashed<K>& key) {
    return mark(table_.find(key), changed);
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

  /// Adds an entry. The key must be new.
  Entry& add(const Hashed<K>& key, V&& value) {
    Entry& entry = table_.add(key, std::move(value));
    if (keepsFlags()) appendFlags(used | changed);
    return entry;
  }

  void erase(Entry* entry) {
    peakKeys_ = std::max(peakKeys_, table_.size());
    keepsFlags() ? eraseEverywhere(table_.idOf(entry)) : table_.erase(entry);
  }

  void erase(const Hashed<K>& key) {
    if (Entry* const entry = lookUp(key)) erase(entry);
  }

  /// Calls `visit(entries)` with a few entries at a time, and then erases all. `visit` may move
  /// from the values, and must not use this table. The store is trimmed between the calls.
  template <class Visit>
  void drain(Visit visit) {
    const Pin pin{*this};
    const std::size_t resident = table_.size();
    startClearing();
    for (std::string cursor; loadNext(cursor); store().trim()) {
      visit(std::span{table_.begin() + resident, table_.end()});
      while (table_.size() > resident) erase(table_.end() - 1);
    }
    for (std::span rest{table_.begin(), table_.end()}; !rest.empty();) {
      const std::size_t count = std::min({rest.size(), store().keysPerStep(), mostKeysPerStep});
      visit(rest.first(count));
      if (rest = rest.subspan(count); !rest.empty()) store().trim();
    }
    finishClearing();
    table_.clear();
    fetched_.reset();
    peakKeys_ = 0;
  }

  /// Calls `keeps(entry)` for each entry, and erases those for which it returns false. It may
  /// change the value, and must not use this table. The store is trimmed between the calls.
  template <class Keeps>
  void update(Keeps keeps) {
    const Pin pin{*this};
    const std::size_t resident = table_.size();
    for (std::string cursor; loadNext(cursor); store().trim()) {
      while (table_.size() > resident) {
        Entry* const last = mark(table_.end() - 1, changed);
        keeps(*last) ? moveToDisk(table_.idOf(last)) : erase(last);
      }
    }
    std::size_t visited = 0;
    for (Entry* entry = table_.begin(); entry != table_.end();) {
      if constexpr (requires { entry->value.prefetch(); }) {
        constexpr std::ptrdiff_t ahead = 8;
        if (table_.end() - entry > ahead) entry[ahead].value.prefetch();
      }
      keeps(*mark(entry, changed)) ? void(++entry) : erase(entry);
      if (++visited % mostKeysPerStep == 0) store().trim();
    }
  }

 private:
  using KeySet = KeyTable<K, std::monostate>;

  static constexpr std::size_t mostKeysPerStep = 1024;
  static constexpr bool isEncodable = Layout::format.isEncodable;
  static constexpr bool hasTimers = requires(Layout& layout, V& value) { layout.dueTimes(value); };

  Entry* mark(Entry* entry, std::uint8_t flags) {
    if (keepsFlags() && entry != nullptr) addFlags(table_.idOf(entry), flags);
    return entry;
  }

  Entry* lookUp(const Hashed<K>& key) {
    if (Entry* const entry = table_.find(key)) [[likely]] {
      return entry;
    }
    return keysOnDisk() == 0 ? nullptr : lookUpOnDisk(key);
  }

  [[gnu::noinline]] Entry* lookUpOnDisk(const Hashed<K>& key) {
    if (fetched_ && fetched_->find(key) != nullptr) return nullptr;
    load({idOf(*key)});
    return table_.find(key);
  }

  [[gnu::noinline]] void fetchFromDisk(std::span<const Hashed<K>> keys) {
    if (!fetched_) fetched_ = std::make_unique<KeySet>();
    fetched_->clear();
    std::vector<std::string> ids;
    for (std::size_t row = 0; row < keys.size(); ++row) {
      table_.prefetchAhead(keys, row);
      if (table_.find(keys[row]) != nullptr || fetched_->find(keys[row]) != nullptr) continue;
      fetched_->add(keys[row], {});
      ids.push_back(idOf(*keys[row]));
    }
    load(std::move(ids));
  }

  std::string idOf(const K& key) {
    RowWriter& row = startRow();
    row.key().write(key);
    return std::string{row.row().id};
  }

  [[nodiscard]] Entry& entryAt(Id id) const { return table_.begin()[id]; }
  [[nodiscard]] std::size_t keysInMemory() const override { return table_.size(); }
  [[nodiscard]] std::size_t tableBytes() const override { return table_.bytes(); }
  [[nodiscard]] std::size_t keyHeapBytesAt(Id id) const override {
    return heapBytesOf(entryAt(id).key);
  }
  [[nodiscard]] std::size_t valueHeapBytesAt(Id id) const override {
    return heapBytesOf(entryAt(id).value);
  }

  void writeKey(Id id, RowWriter& row) const override {
    const K& key = entryAt(id).key;
    row.key().write(key);
    row.group = keyGroupOf(hash_(key));
    if constexpr (!std::integral<K> && shapeOf<K> != Shape::Text) {
      std::string exact;
      Writer{exact}.write(key);
      row.setExactKey(exact);
    }
  }

  void writeEntries([[maybe_unused]] Id id, [[maybe_unused]] RowWriter& row) const override {
    if constexpr (isEncodable) layout_.save(entryAt(id).value, row);
  }

  [[nodiscard]] DueTimes dueTimesAt([[maybe_unused]] Id id) const override {
    if constexpr (hasTimers) return layout_.dueTimes(entryAt(id).value);
    return {};
  }

  void scheduleAt([[maybe_unused]] Id id) override {
    if constexpr (hasTimers) layout_.schedule(entryAt(id).key, entryAt(id).value);
  }

  bool readRow([[maybe_unused]] const StateRow& row, [[maybe_unused]] bool isRestored) override {
    if constexpr (isEncodable) {
      const K decoded = Reader{row.key()}.read<K>();
      const Hashed<K> key = decoded;
      if (table_.find(key) != nullptr) return false;
      Entry& entry = table_.add(key, layout_.load(row));
      if constexpr (requires { layout_.restored(entry.value); }) {
        if (isRestored) layout_.restored(entry.value);
      }
      scheduleAt(table_.idOf(&entry));
    }
    return isEncodable;
  }

  void removeAt(Id id) override { table_.erase(&entryAt(id)); }
  void removeAll() override {
    table_.clear();
    table_.shrink();
  }

  void shrink(bool hasEvicted) override {
    constexpr std::size_t fewBytes = 1U << 20U;
    if (hasEvicted) fetched_.reset();
    const bool hasEmptied = table_.size() < peakKeys_ / 8 && peakKeys_ * sizeof(Entry) > fewBytes;
    if (!hasEvicted && !hasEmptied) return;
    table_.shrink();
    peakKeys_ = 0;
  }

  KeyTable<K, V> table_;
  std::size_t peakKeys_ = 0;  // since the table was last shrunk or cleared
  /// The keys that the last `fetch` asked for. Those that are not in memory are not on disk either.
  std::unique_ptr<KeySet> fetched_;
  StableHash<K> hash_;
  [[no_unique_address]] Layout layout_;
};

}  // namespace osprey::detail
