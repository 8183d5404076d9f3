// The handle of a table that changes. Its operators are defined under detail/dsl/changelogs/, and
// described in docs/changelogs.md.
#pragma once

#include <osprey/dsl/keyed_stream.hpp>

namespace osprey {

/// One change to one key of a `Changelog`. An insert has no `before`, and a delete has no `after`.
template <class K, class V>
struct Update {
  K key;
  std::optional<V> before;
  std::optional<V> after;
  auto operator<=>(const Update&) const = default;
};

template <class K, class V>
constexpr auto ospreyFields(std::type_identity<Update<K, V>> /*type*/) {
  using Self = Update<K, V>;
  return OSPREY_DETAIL_FIELDS(Self, key, before, after);
}

namespace detail {

/// What flows between the operators of a changelog: a key's new value, or none to delete it. It may
/// repeat a value, or delete a key that is absent. An operator that needs the old value keeps it,
/// so nothing depends on a callable giving the same answer twice.
template <class K, class V>
struct Upsert {
  K key;
  std::optional<V> value;
};

}  // namespace detail

template <class K, class V, class F>
class Regrouped;

/// A table that changes: at any moment each key has one value or none. Once its input has ended, it
/// equals what SQL would give on the final tables. Changes to one key that are close together may
/// be sent as one. Keys and values must be copyable and encodable.
template <class K, class V>
class Changelog : public detail::OperatorHandle<Changelog<K, V>> {
 public:
  using key_type = K;
  using mapped_type = V;

  /// `changes` gives `Upsert`s that are grouped by their key. `name` and `parallelism` go to
  /// `made`.
  Changelog(const detail::Port& made, const detail::Port& changes)
      : port_{made}, changes_{changes} {}

  // clang-format off
  /// Has the rows for which `predicate(const V&)` is true.
  template <class F> [[nodiscard]] Changelog filter(F predicate, detail::SourceLine line = {}) const;
  /// Has `function(const V&)` for each key.
  template <class F> [[nodiscard]] auto mapValues(F function, detail::SourceLine line = {}) const;
  /// Groups the rows by `selector(const V&)`. Call `running` on the result.
  template <class F> [[nodiscard]] auto regroup(F selector, detail::SourceLine line = {}) const;

  /// Has a `std::pair<V, W>` for each key that `other` has too.
  template <class Other> [[nodiscard]] auto join(const Other& other) const;
  /// Has a `std::pair<V, std::optional<W>>` for each key of this table.
  template <class Other> [[nodiscard]] auto leftJoin(const Other& other) const;
  /// Pairs each row with the row of `other` whose key is `foreignKey(const V&)`, which may return an
  /// empty `std::optional` for none. The result has the keys of this table.
  template <class Other, class F> [[nodiscard]] auto join(const Other& other, F foreignKey, detail::SourceLine line = {}) const;
  /// The same, but a row with no partner stays, with an empty `std::optional<W>`.
  template <class Other, class F> [[nodiscard]] auto leftJoin(const Other& other, F foreignKey, detail::SourceLine line = {}) const;

  /// Gives each change. For each key, `before` is the last `after`, and differs from this one.
  [[nodiscard]] KeyedStreamProducer<K, Update<K, V>> updates() const;
  /// Gives a `KeyValue` for each key, at the end of the input.
  [[nodiscard]] StreamProducer<KeyValue<K, V>> snapshot() const;
  /// Writes upserts and deletes with `writeTable`, or messages and tombstones with `writeKafka`.
  template <class S> StreamConsumer to(S sink) const;

  // These calls would take each change for a new record. They are declared to say so.
  /// Does not compile: use `regroup(f).running(count())`.
  template <class... A> void count(const A&... /*arguments*/) const { failToCount<A...>(); }
  /// Does not compile: use `regroup(f).running(aggregators...)`.
  template <class... A> void aggregate(const A&... /*arguments*/) const { failToCount<A...>(); }
  /// Does not compile: use `regroup(f).running(aggregators...)`.
  template <class... A> void running(const A&... /*arguments*/) const { failToCount<A...>(); }
  /// Does not compile: use `regroup(f).running(aggregators...)`.
  template <class... A> void reduce(const A&... /*arguments*/) const { failToCount<A...>(); }
  /// Does not compile: use `regroup`.
  template <class... A> void groupByKey(const A&... /*arguments*/) const { failToCount<A...>(); }
  /// Does not compile: use `regroup`.
  template <class... A> void window(const A&... /*arguments*/) const { failToCount<A...>(); }
  /// Does not compile: use `regroup`.
  template <class... A> void windowAll(const A&... /*arguments*/) const { failToCount<A...>(); }
  /// Does not compile: use `regroup`.
  template <class... A> void countAll(const A&... /*arguments*/) const { failToCount<A...>(); }
  /// Does not compile: use `regroup`.
  template <class... A> void aggregateAll(const A&... /*arguments*/) const { failToCount<A...>(); }
  /// Does not compile: use `mapValues`, or call `updates` or `snapshot` first.
  template <class... A> void map(const A&... /*arguments*/) const { failToList<A...>(); }
  /// Does not compile: call `updates` or `snapshot` first.
  template <class... A> void forEach(const A&... /*arguments*/) const { failToList<A...>(); }
  /// Does not compile: call `updates` or `snapshot` first.
  template <class... A> void print(const A&... /*arguments*/) const { failToList<A...>(); }
  /// Does not compile: call `updates` or `snapshot` first.
  template <class... A> void collect(const A&... /*arguments*/) const { failToList<A...>(); }
  // clang-format on

 private:
  friend detail::Access;

  template <class... A>
  static constexpr void failToCount() {
    static_assert(detail::never<K, A...>,
                  "osprey: a Changelog replaces and deletes its rows, and this would count each "
                  "change as a new one: use regroup(f).running(aggregators...)");
  }

  template <class... A>
  static constexpr void failToList() {
    static_assert(detail::never<K, A...>,
                  "osprey: a Changelog is a table and not a stream of records: call updates() for "
                  "its changes, snapshot() for its final rows, or mapValues(f)");
  }

  detail::Port port_;
  detail::Port changes_;
};

/// The rows of a `Changelog` in groups, as `regroup` returns them.
template <class K, class V, class F>
class [[nodiscard]] Regrouped {
 public:
  /// Programs call `regroup` instead.
  Regrouped(const detail::Port& changes, F selector)
      : changes_{changes}, selector_(std::move(selector)) {}

  /// Has the aggregator's result for each group that has rows. Several aggregators give a tuple. A
  /// row that is replaced or deleted is taken out, by the aggregator's `remove(accumulator, row)`
  /// if it has that, and otherwise by merging the others again in logarithmic time.
  template <class... A>
  [[nodiscard]] auto running(A... aggregators) const;

 private:
  detail::Port changes_;
  F selector_;
};

}  // namespace osprey
