// The base of the operators that keep a value for each key, saved by key group.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <osprey/dsl/operators/key.hpp>
#include <osprey/dsl/operators/part.hpp>
#include <osprey/dsl/records/compare.hpp>

namespace osprey::detail {

template <class K, class T, class State>
class KeyedOperator : public Operator {
 public:
  KeyedOperator(const Wiring& connections, const Key& key)
      : wiring{connections}, column_{columnOf<K, T>(key)} {}

  void save(std::vector<StatePiece>& pieces) const final {
    if constexpr (Encodable<State>) {
      const StableHash<K> hash;
      std::vector<std::string> groups(keyGroups);
      for (const auto& entry : states) Writer{groups[keyGroupOf(hash(entry.first))]}.write(entry);
      for (std::size_t group = 0; group < keyGroups; ++group) {
        if (groups[group].empty()) continue;
        pieces.push_back({StatePiece::Scope::KeyGroup, group, std::move(groups[group])});
      }
    } else {
      refuseToSave(typeName<State>());
    }
  }

  void restore(const StatePiece& piece) final {
    if constexpr (Encodable<State>) {
      for (Reader reader{piece.bytes}; reader.remaining() > 0;) {
        states.insert(reader.read<std::pair<K, State>>());
      }
    }
  }

 protected:
  /// Calls `visit(state, record)` for each record. A key's first state comes from `create()`.
  template <class Create, class Visit>
  void forEachKeyed(Batch& batch, Create create, Visit visit) {
    const std::span<const K* const> keys = column_->select(batch.records<T>());
    forEachRecord<T>(batch, wiring, [&](T& record, std::size_t row) {
      auto entry = states.find(*keys[row]);
      if (entry == states.end()) entry = states.try_emplace(*keys[row], create()).first;
      visit(entry->second, record);
    });
  }

  Wiring wiring;
  boost::unordered_flat_map<K, State, TableHash<K>, SameKey<K>> states;

 private:
  std::unique_ptr<KeyColumn<K, T>> column_;
};

/// What a keyed operator is made from. It is no aggregate, so only `Logic` decides if it copies.
template <class Logic>
struct KeyedSeed {
  KeyedSeed(std::shared_ptr<const Key> grouping, Logic own)
      : key{std::move(grouping)}, logic(std::move(own)) {}
  KeyedSeed(const KeyedSeed&)
    requires isCopyable<Logic>
  = default;
  KeyedSeed(KeyedSeed&&) = default;  // NOLINT(*-noexcept-move-*): as `Logic` is

  std::shared_ptr<const Key> key;
  Logic logic;
};

}  // namespace osprey::detail
