// `filtered`: an aggregator that takes only some of the records, as SQL's `FILTER` does.
#pragma once

#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey {
namespace detail {

template <class T, class P, class Given>
class Filtered {
  using A = decltype(bindTo<T>(std::declval<Given>()));
  using Counted = std::pair<AccumulatorOf<A>, std::uint64_t>;
  /// Whether `A` has a result for no records, as a count has.
  static constexpr bool alwaysHasResult = requires { requires A::hasEmptyResult; };
  using Result = std::conditional_t<alwaysHasResult, ResultOf<A>, std::optional<ResultOf<A>>>;

 public:
  static constexpr bool rounds = detail::rounds<A>();

  Filtered(P predicate, Given aggregator)
      : predicate_(std::move(predicate)), inner_(bindTo<T>(std::move(aggregator))) {}

  Counted create() { return {inner_.create(), 0}; }
  void add(Counted& all, const T& record)
    requires(!usesTime<A, T>)
  {
    add(all, record, Timestamp{});
  }
  void add(Counted& all, const T& record, Timestamp time) {
    if (!std::invoke(predicate_, record)) return;
    addTo(inner_, all.first, record, time);
    ++all.second;
  }
  void remove(Counted& all, const T& record)
    requires Removes<A, T>
  {
    if (!std::invoke(predicate_, record)) return;
    removeFrom(inner_, all.first, record);
    --all.second;
  }
  void merge(Counted& all, Counted&& other) {  // NOLINT(*-not-moved): `mergeInto` moves
    mergeInto(inner_, all.first, other.first);
    all.second += other.second;
  }
  Result result(const Counted& all) {
    if (!alwaysHasResult && all.second == 0) return {};
    return resultSoFar(inner_, all.first);
  }

 private:
  P predicate_;
  A inner_;
};

/// It stands in for a `Filtered` that is refused at compile time.
template <class T, class A>
struct CheckOnly {
  static consteval bool check() { return checkAggregator<A, T>(); }
};

template <class P, class A>
struct UnboundFiltered {
  template <class T>
  using For = std::conditional_t<checkAggregator<A, T>(), Filtered<T, P, A>, CheckOnly<T, A>>;

  P selector;
  std::tuple<A> options;
};

}  // namespace detail

/// An aggregator that gives `aggregator` only the records for which `predicate(const T&)` is true.
/// A count gives 0 if there are none. Any other aggregator's result becomes a `std::optional`.
template <class P, class A>
[[nodiscard]] detail::UnboundFiltered<P, A> filtered(P predicate, A aggregator) {
  return {std::move(predicate), {std::move(aggregator)}};
}

}  // namespace osprey
