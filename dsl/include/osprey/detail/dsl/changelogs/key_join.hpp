// `join` and `leftJoin` of two changelogs that have the same keys.
#pragma once

#include <osprey/detail/dsl/changelogs/changelog_operator.hpp>

namespace osprey {
namespace detail {

template <class V, class W, bool KeepsLeft>
using JoinedRow = std::pair<V, std::conditional_t<KeepsLeft, std::optional<W>, W>>;

/// Returns nothing if the join has no row for these two.
template <bool KeepsLeft, class V, class W>
std::optional<JoinedRow<V, W, KeepsLeft>> joinRows(const V* left, const std::optional<W>& right) {
  if (left == nullptr) return std::nullopt;
  if constexpr (KeepsLeft) {
    return JoinedRow<V, W, true>{*left, right};
  } else {
    return right ? std::optional{JoinedRow<V, W, false>{*left, *right}} : std::nullopt;
  }
}

template <class K, class V, class W, bool KeepsLeft>
class KeyJoinOperator final
    : public ChangelogOperator<K, std::pair<std::optional<V>, std::optional<W>>, Upsert<K, V>,
                               Upsert<K, W>> {
 public:
  KeyJoinOperator(const Wiring& connections, Unit /*nothing*/)
      : KeyJoinOperator::ChangelogOperator{connections} {}

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(
        batch, input,
        [this]<std::size_t I>(Side<I>, const Hashed<K>& key, auto& change, Timestamp) {
          auto& entry = this->states.at(key);
          auto& [left, right] = entry.value;
          const bool hadRow = left && (KeepsLeft || right);
          std::get<I>(entry.value) = std::move(change.value);
          auto row = joinRows<KeepsLeft>(left ? &*left : nullptr, right);
          if (!left && !right) this->states.erase(&entry);
          if (row || hadRow) this->emitUpsert(*key, std::move(row));
        });
  }
};

template <class Other>
consteval bool checkOtherChangelog() {
  static_assert(isInstance<Other, Changelog>,
                "osprey: a Changelog joins only another Changelog: call latest() or running(...) "
                "on a keyed stream to make one");
  return isInstance<Other, Changelog>;
}

template <bool KeepsLeft, class K, class V, class Other>
auto joinByKey(const Changelog<K, V>& left, const Other& right) {
  if constexpr (checkOtherChangelog<Other>()) {
    using W = Other::mapped_type;
    using Row = JoinedRow<V, W, KeepsLeft>;
    if constexpr (std::same_as<typename Other::key_type, K>) {
      const Port port = addOperator<KeyJoinOperator<K, V, W, KeepsLeft>, Upsert<K, Row>>(
          Access::changes(left), Node::Role::Step,
          KeepsLeft ? "LeftJoinRowsProducer" : "JoinRowsProducer", Unit{});
      Access::changes(right).connectSecondInput(port);
      return changelogAt<K, Row>(port);
    } else {
      static_assert(never<Other>,
                    "osprey: these changelogs have keys of different types. To join by a foreign "
                    "key, give the callable that returns it: join(other, f)");
    }
  }
}

}  // namespace detail

template <class K, class V>
template <class Other>
auto Changelog<K, V>::join(const Other& other) const {
  return detail::joinByKey<false>(*this, other);
}

template <class K, class V>
template <class Other>
auto Changelog<K, V>::leftJoin(const Other& other) const {
  return detail::joinByKey<true>(*this, other);
}

}  // namespace osprey
