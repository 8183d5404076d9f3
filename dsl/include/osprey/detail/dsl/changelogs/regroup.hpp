// `regroup(f).running(...)`: aggregates the rows of a changelog by another key.
#pragma once

#include <osprey/detail/dsl/aggregators/tuple_aggregator.hpp>
#include <osprey/detail/dsl/changelogs/coalescing_operator.hpp>
#include <osprey/detail/dsl/changelogs/group_aggregator.hpp>
#include <osprey/detail/dsl/changelogs/removable.hpp>
#include <osprey/detail/dsl/changelogs/row_trie.hpp>

namespace osprey {
namespace detail {

/// Takes one row out of a group, puts one in, or does both.
template <class G, class V>
struct GroupChange {
  G group;
  /// The hash of the row's key.
  std::uint64_t id = 0;
  std::optional<V> out{};
  std::optional<V> in{};
};

/// Keeps each row with its group. All changes of a row leave from one task, so a group always gets
/// a row before it is told to take that row out.
template <class K, class V, class G, class F>
class RegroupOperator final : public ChangelogOperator<K, std::pair<G, V>, Upsert<K, V>> {
 public:
  RegroupOperator(const Wiring& connections, F&& selector)
      : RegroupOperator::ChangelogOperator{connections}, selector_(std::move(selector)) {}

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(batch, input,
                        [this](Side<0>, const Hashed<K>& key, Upsert<K, V>& change, Timestamp) {
                          change.value ? upsert(key, std::move(*change.value)) : erase(key);
                        });
  }

 private:
  void upsert(const Hashed<K>& key, V&& row) {
    GroupChange<G, V> change{G(std::invoke(selector_, std::as_const(row))), hash_(*key)};
    auto* const known = this->states.find(key);
    if (known == nullptr) {
      this->states.add(key, {change.group, row});
    } else if (auto& [group, held] = known->value; SameKey<G>{}(group, change.group)) {
      if (isSameRow(held, row)) return;
      change.out = std::exchange(held, row);
    } else {
      send({std::exchange(group, change.group), change.id, std::exchange(held, row)});
    }
    change.in = std::move(row);
    send(std::move(change));
  }

  void erase(const Hashed<K>& key) {
    auto* const known = this->states.find(key);
    if (known == nullptr) return;
    GroupChange<G, V> change{std::move(known->value.first), hash_(*key),
                             std::move(known->value.second)};
    this->states.erase(known);
    send(std::move(change));
  }

  void send(GroupChange<G, V>&& change) {
    emit<GroupChange<G, V>>(*this->wiring.outlets[0], std::move(change));
  }

  F selector_;
  StableHash<K> hash_;
};

template <class Totals>
struct GroupState {
  std::uint64_t rows = 0;
  Totals totals;
};

/// `A` is a `GroupAggregator`.
template <class G, class V, class A>
class RunningGroupsOperator final
    : public CoalescingOperator<G, GroupState<typename A::Totals>, GroupChange<G, V>> {
  using Rows = RowTrie<G, V, typename A::Summary>;

 public:
  RunningGroupsOperator(const Wiring& connections, A&& aggregator)
      : RunningGroupsOperator::CoalescingOperator{connections},
        aggregator_(std::move(aggregator)),
        rows_{connections.stateStore} {}

  static void declare(const A& aggregator, const Inputs& inputs, StateSpec& spec) {
    RunningGroupsOperator::CoalescingOperator::declare(aggregator, inputs, spec);
    if constexpr (A::needsRows) Rows::declare(spec);
  }

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(
        batch, input,
        [this](Side<0>, const Hashed<G>& key, GroupChange<G, V>& change, Timestamp time) {
          this->noteChange(key, time);
          const auto create = [this] { return State{0, aggregator_.createTotals()}; };
          State& group = this->states.at(key, create).value;
          // A group can lack the row only if some state has been discarded, or is at least once.
          if (change.out && group.rows > 0 && eraseRow(*key, change.id, *change.out)) {
            --group.rows;
            aggregator_.removeFromTotals(group.totals, *change.out);
          }
          if (!change.in) return;
          ++group.rows;
          aggregator_.addToTotals(group.totals, *change.in);
          if constexpr (A::needsRows) rows_.insert(*key, change.id, std::move(*change.in));
        });
  }

 private:
  using State = GroupState<typename A::Totals>;
  struct NoRows {
    explicit NoRows(StateStore& /*store*/) {}
  };

  bool eraseRow([[maybe_unused]] const G& key, [[maybe_unused]] std::uint64_t id,
                [[maybe_unused]] const V& row) {
    if constexpr (A::needsRows) return rows_.erase(key, id, row);
    return true;
  }

  void sendResult(const G& key) override { this->emitUpsert(key, resultOf(key)); }

  /// Erases a group that has become empty.
  std::optional<typename A::Result> resultOf(const G& key) {
    const State& group = this->states.peek(key)->value;
    if (group.rows == 0) {
      this->states.erase(key);
      return std::nullopt;
    }
    typename A::Summary summary = aggregator_.create();
    if constexpr (A::needsRows) summary = rows_.summarise(key, aggregator_);
    return std::optional<typename A::Result>{std::in_place,
                                             aggregator_.result(group.totals, summary)};
  }

  A aggregator_;
  std::conditional_t<A::needsRows, Rows, NoRows> rows_;
};

template <class K, class V, class F, class... Bound>
auto addRegrouping(const Port& changes, F selector, Bound... aggregators) {
  using G = Selected<F, V>;
  using A = GroupAggregator<V, std::index_sequence_for<Bound...>, Bound...>;
  using R = A::Result;
  if constexpr ((usesTime<Bound, V> || ...)) {
    static_assert(never<F>,
                  "osprey: the rows of a Changelog have no event time, so first and last cannot "
                  "follow regroup: use min, max or topK on a field with the time");
  } else if constexpr (!isCopyable<typename A::Summary>) {
    static_assert(never<F>,
                  "osprey: after regroup, an aggregator needs remove(accumulator, record), or an "
                  "accumulator that can be copied");
  } else if constexpr (checkRow<R>()) {
    const Port rows = addOperator<RegroupOperator<K, V, G, F>, GroupChange<G, V>>(
        changes, Node::Role::Step, "RegroupProducer", std::move(selector));
    const Port groups = addOperator<RunningGroupsOperator<G, V, A>, Upsert<G, R>>(
        rows.group(Grouping::Key, makeKey<G, GroupChange<G, V>>(&GroupChange<G, V>::group)),
        Node::Role::Step, "RunningGroupsProducer", A{std::move(aggregators)...});
    rows.assist(groups, "rows");
    return changelogAt<G, R>(groups);
  }
}

}  // namespace detail

template <class K, class V>
template <class F>
auto Changelog<K, V>::regroup(F selector, detail::SourceLine line) const {
  if constexpr (!detail::Selector<F, V>) {
    static_assert(detail::never<F>,
                  "osprey: regroup needs a member pointer, or a callable that takes the table's "
                  "value V and returns its group: G(const V&)");
  } else if constexpr (detail::checkEncodable<detail::Selected<F, V>>()) {
    return Regrouped<K, V, F>{changes_.at(line), std::move(selector)};
  }
}

template <class K, class V, class F>
template <class... A>
auto Regrouped<K, V, F>::running(A... aggregators) const {
  if constexpr (detail::checkAggregators<V, A...>()) {
    return detail::addRegrouping<K, V>(
        changes_, selector_, detail::bindTo<V>(detail::removableFormOf(std::move(aggregators)))...);
  }
}

}  // namespace osprey
