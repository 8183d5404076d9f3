// `join` and `leftJoin` by a foreign key, as three operators. The left rows are grouped by their
// own key `K`, and the right rows by theirs, `F`.
//
//   left --> Subscribe --subscriptions--> Answer <-- right
//                |                          |
//                +---rows---> Pair <--answers
//
// A row and its answers reach `Pair` on different paths, and the answers for an old and a new
// foreign key from different tasks. So `Pair` keeps them all, each with its foreign key, and uses
// only the answer for the key that the row has now. Their order then does not matter.
#pragma once

#include <osprey/detail/dsl/changelogs/key_join.hpp>
#include <osprey/detail/dsl/changelogs/row_trie.hpp>

namespace osprey {
namespace detail {

template <class F, class V>
struct ReferringRow {
  std::optional<F> foreignKey;
  V value;
};

/// Starts or ends the answers for one left row.
template <class K, class F>
struct Subscription {
  F foreignKey;
  K key;
  bool ends = false;
};

/// The right row that a subscription now has, if any. The last answer of a subscription `ends` it.
template <class K, class F, class W>
struct JoinAnswer {
  K key;
  F foreignKey;
  std::optional<W> partner{};
  bool ends = false;
};

/// Keeps the foreign key of each left row.
template <class K, class V, class F, class Select>
class SubscribeOperator final : public ChangelogOperator<K, F, Upsert<K, V>> {
 public:
  SubscribeOperator(const Wiring& connections, Select&& select)
      : SubscribeOperator::ChangelogOperator{connections}, select_(std::move(select)) {}

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(batch, input,
                        [this](Side<0>, const Hashed<K>& key, Upsert<K, V>& change, Timestamp) {
                          std::optional<F> foreignKey;
                          if (change.value)
                            foreignKey = std::invoke(select_, std::as_const(*change.value));
                          subscribe(key, foreignKey);
                          std::optional<ReferringRow<F, V>> row;
                          if (change.value) row = {std::move(foreignKey), std::move(*change.value)};
                          this->emitUpsert(*key, std::move(row));
                        });
  }

 private:
  void subscribe(const Hashed<K>& key, const std::optional<F>& foreignKey) {
    Outlet& outlet = *this->wiring.outlets[1];
    if (const auto* const known = this->states.peek(key)) {
      if (foreignKey && SameKey<F>{}(known->value, *foreignKey)) return;
      emit<Subscription<K, F>>(outlet, Subscription<K, F>{known->value, *key, true});
      this->states.erase(key);
    }
    if (!foreignKey) return;
    this->states.add(key, F{*foreignKey});
    emit<Subscription<K, F>>(outlet, Subscription<K, F>{*foreignKey, *key});
  }

  Select select_;
};

/// Keeps the right rows, and the keys of the left rows that refer to each.
template <class K, class F, class W>
class AnswerOperator final : public ChangelogOperator<F, W, Subscription<K, F>, Upsert<F, W>> {
  using Answer = JoinAnswer<K, F, W>;

 public:
  AnswerOperator(const Wiring& connections, Unit /*nothing*/)
      : AnswerOperator::ChangelogOperator{connections}, subscribers_{connections.stateStore} {}

  static void declare(Unit nothing, const Inputs& inputs, StateSpec& spec) {
    AnswerOperator::ChangelogOperator::declare(nothing, inputs, spec);
    RowTrie<F, K>::declare(spec);
  }

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(batch, input,
                        [this](auto /*side*/, const Hashed<F>& key, auto& change, Timestamp) {
                          this->apply(key, change);
                        });
  }

 private:
  void apply(const Hashed<F>& key, const Subscription<K, F>& subscription) {
    Answer answer{subscription.key, *key, {}, subscription.ends};
    if (subscription.ends) {
      subscribers_.erase(*key, hash_(answer.key), answer.key);
    } else {
      subscribers_.insert(*key, hash_(answer.key), answer.key);
      if (const auto* const right = this->states.peek(key)) answer.partner.emplace(right->value);
    }
    emit<Answer>(*this->wiring.outlets[0], std::move(answer));
  }

  void apply(const Hashed<F>& key, const Upsert<F, W>& right) {
    const auto* const known = this->states.peek(key);
    if (known == nullptr ? !right.value : right.value && isSameRow(known->value, *right.value))
      return;
    this->states.erase(key);
    if (right.value) this->states.add(key, W(*right.value));
    subscribers_.forEach(*key, [&](const K& left) {
      emit<Answer>(*this->wiring.outlets[0], Answer{left, *key, right.value});
    });
  }

  RowTrie<F, K> subscribers_;
  StableHash<K> hash_;
};

template <class F, class V, class W>
struct PairState {
  std::optional<ReferringRow<F, V>> row{};
  /// The latest answer of each subscription that has not ended. Mostly there is one.
  std::vector<std::pair<F, std::optional<W>>> answers{};
  /// Whether the joined table has a row for this key.
  bool isJoined = false;
};

/// While a row waits for the answer to its new foreign key, the joined table keeps its old pair.
template <class K, class V, class F, class W, bool KeepsLeft>
class PairOperator final
    : public ChangelogOperator<K, PairState<F, V, W>, Upsert<K, ReferringRow<F, V>>,
                               JoinAnswer<K, F, W>> {
  using State = PairState<F, V, W>;

 public:
  PairOperator(const Wiring& connections, Unit /*nothing*/)
      : PairOperator::ChangelogOperator{connections} {}

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(batch, input,
                        [this](auto /*side*/, const Hashed<K>& key, auto& change, Timestamp) {
                          auto& entry = this->states.at(key);
                          if (apply(entry.value, change)) this->send(*key, entry.value);
                          if (!entry.value.row && entry.value.answers.empty())
                            this->states.erase(&entry);
                        });
  }

 private:
  static auto findAnswer(State& state, const F& foreignKey) {
    return std::ranges::find_if(
        state.answers, [&](const auto& answer) { return SameKey<F>{}(answer.first, foreignKey); });
  }

  // These two return whether the pair may have changed.
  static bool apply(State& state, Upsert<K, ReferringRow<F, V>>& left) {
    state.row = std::move(left.value);
    return true;
  }

  static bool apply(State& state, JoinAnswer<K, F, W>& answer) {
    if (const auto old = findAnswer(state, answer.foreignKey); old != state.answers.end())
      state.answers.erase(old);
    if (answer.ends) return false;
    state.answers.emplace_back(answer.foreignKey, std::move(answer.partner));
    return state.row && state.row->foreignKey &&
           SameKey<F>{}(*state.row->foreignKey, answer.foreignKey);
  }

  void send(const K& key, State& state) {
    const std::optional<W> none;
    const std::optional<W>* partner = &none;
    if (state.row && state.row->foreignKey) {
      const auto answer = findAnswer(state, *state.row->foreignKey);
      if (answer == state.answers.end()) return;
      partner = &answer->second;
    }
    auto pair = joinRows<KeepsLeft>(state.row ? &state.row->value : nullptr, *partner);
    if (std::exchange(state.isJoined, pair.has_value()) || pair)
      this->emitUpsert(key, std::move(pair));
  }
};

template <bool KeepsLeft, class K, class V, class F, class W, class Select>
auto addForeignKeyJoin(const Port& left, const Port& right, Select select) {
  using Answer = JoinAnswer<K, F, W>;
  using Row = JoinedRow<V, W, KeepsLeft>;
  const Port rows = addOperator<SubscribeOperator<K, V, F, Select>, Upsert<K, ReferringRow<F, V>>,
                                Subscription<K, F>>(left, Node::Role::Step, "SubscribeKeysProducer",
                                                    std::move(select));
  const Port answers = addOperator<AnswerOperator<K, F, W>, Answer>(
      rows.output(1).group(Grouping::Key,
                           makeKey<F, Subscription<K, F>>(&Subscription<K, F>::foreignKey)),
      Node::Role::Step, "AnswerKeysProducer", Unit{});
  right.connectSecondInput(answers);
  const Port byLeftKey = answers.group(Grouping::Key, makeKey<K, Answer>(&Answer::key));
  const Port pairs = addOperator<PairOperator<K, V, F, W, KeepsLeft>, Upsert<K, Row>>(
      rows.keyedBy(keyOfUpserts<K, ReferringRow<F, V>>()), Node::Role::Step,
      KeepsLeft ? "LeftJoinForeignKeyProducer" : "JoinForeignKeyProducer", Unit{});
  byLeftKey.connectSecondInput(pairs);
  rows.assist(pairs, "left");
  answers.assist(pairs, "right");
  return changelogAt<K, Row>(pairs);
}

template <bool KeepsLeft, class K, class V, class Other, class Select>
auto joinByForeignKey(const Changelog<K, V>& left, const Other& right, Select select,
                      SourceLine line) {
  if constexpr (checkOtherChangelog<Other>()) {
    using F = Other::key_type;
    if constexpr (requires {
                    requires std::same_as<Selected<Select, V>, F> ||
                                 std::same_as<Selected<Select, V>, std::optional<F>>;
                  }) {
      return addForeignKeyJoin<KeepsLeft, K, V, F, typename Other::mapped_type>(
          Access::changes(left).at(line), Access::changes(right), std::move(select));
    } else {
      static_assert(never<Select>,
                    "osprey: join needs a member pointer, or a callable that takes the table's "
                    "value V and returns the other table's key type, or an optional of that");
    }
  }
}

}  // namespace detail

template <class K, class V>
template <class Other, class F>
auto Changelog<K, V>::join(const Other& other, F foreignKey, detail::SourceLine line) const {
  return detail::joinByForeignKey<false>(*this, other, std::move(foreignKey), line);
}

template <class K, class V>
template <class Other, class F>
auto Changelog<K, V>::leftJoin(const Other& other, F foreignKey, detail::SourceLine line) const {
  return detail::joinByForeignKey<true>(*this, other, std::move(foreignKey), line);
}

}  // namespace osprey
