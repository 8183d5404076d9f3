// A key selector with its type erased. It works a batch at a time, so the user's callable is
// inlined and `KeyedStreamProducer<K, T>` still need not name it.
#pragma once

#include <osprey/dsl/callables.hpp>
#include <osprey/dsl/collector.hpp>
#include <osprey/dsl/records/erase.hpp>
#include <osprey/dsl/records/hash.hpp>
#include <osprey/runtime/key_group.hpp>

namespace osprey::detail {

/// One task's copy of a selector.
template <class K, class T>
class KeyColumn {
 public:
  virtual ~KeyColumn() = default;
  /// The key of each record. One is valid until the next call, or until its record is moved from.
  virtual std::span<const K* const> select(std::span<const T> records) = 0;
};

template <class K, class T, class F>
class SelectedKeys final : public KeyColumn<K, T> {
 public:
  explicit SelectedKeys(F selector) : selector_(std::move(selector)) {}

  std::span<const K* const> select(std::span<const T> records) override {
    if (keys_.size() < records.size()) {
      keys_.resize(records.size());
      made_.resize(records.size());
    }
    for (std::size_t row = 0; row < records.size(); ++row) {
      keys_[row] = keep(std::invoke(selector_, records[row]), records[row], made_[row]);
    }
    return {keys_.data(), records.size()};
  }

 private:
  template <class Found>
  static const K* keep(Found&& found, const T& record, std::optional<K>& slot) {
    // A key inside its record needs no copy. Any other reference may be to a buffer that is reused.
    if constexpr (std::same_as<Found, const K&>) {
      const std::less<> before;
      const void* key = std::addressof(found);
      const T* start = std::addressof(record);
      if (!before(key, start) && before(key, start + 1)) return std::addressof(found);
    }
    if constexpr (shapeOf<K> == Shape::Text) {
      slot = std::forward<Found>(found);  // keeps the string's buffer
      return &*slot;
    } else {
      return std::addressof(slot.emplace(std::forward<Found>(found)));
    }
  }

  F selector_;
  std::vector<const K*> keys_;
  std::vector<std::optional<K>> made_;
};

template <class K, class T>
class KeyPartitioner final : public Partitioner {
 public:
  explicit KeyPartitioner(std::unique_ptr<KeyColumn<K, T>> column) : column_{std::move(column)} {}

  void partition(Batch& batch, Timeline& timeline, const Outlets& outlets) override {
    const std::span<T> records = batch.records<T>();
    const std::span<const K* const> keys = column_->select(records);
    for (std::size_t row = 0; row < records.size(); ++row) {
      Outlet* const& outlet = outlets[keyGroupOf(hash_(*keys[row]))];
      timeline.enter(row, {&outlet, 1});
      emit<T>(*outlet, std::move(records[row]));
    }
  }

  std::size_t groupOf(const void* record) override {
    return keyGroupOf(hash_(*column_->select({static_cast<const T*>(record), 1}).front()));
  }

 private:
  std::unique_ptr<KeyColumn<K, T>> column_;
  StableHash<K> hash_;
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
    return std::unique_ptr<KeyColumn<K, T>>{new SelectedKeys<K, T, F>{selector_}};
  }

 private:
  F selector_;
  std::string name_;
};

/// `name` is what the printed DAG calls the key.
template <class K, class T, class F>
std::shared_ptr<const Key> makeKey(F selector, std::string name = typeName<K>()) {
  return std::unique_ptr<const Key>{new SelectorKey<K, T, F>{std::move(selector), std::move(name)}};
}

/// `key` must have come from `makeKey<K, T>`.
template <class K, class T>
std::unique_ptr<KeyColumn<K, T>> columnOf(const Key& key) {
  return static_cast<const TypedKey<K, T>&>(key).column();
}

}  // namespace osprey::detail
