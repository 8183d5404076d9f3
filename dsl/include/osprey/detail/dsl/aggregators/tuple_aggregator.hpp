// Several aggregators as one, whose result is a tuple.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey::detail {

template <class Indices, class... A>
class TupleAggregator;

template <std::size_t... I, class... A>
class TupleAggregator<std::index_sequence<I...>, A...> {
  using Accumulators = std::tuple<AccumulatorOf<A>...>;

 public:
  static constexpr bool rounds = (detail::rounds<A>() || ...);

  explicit TupleAggregator(A... aggregators) : aggregators_{std::move(aggregators)...} {}

  Accumulators create() { return Accumulators{at<I>().create()...}; }
  template <class T>
    requires(!usesTime<A, T> && ...)
  void add(Accumulators& all, const T& record) {
    add(all, record, Timestamp{});
  }
  void add(Accumulators& all, const auto& record, Timestamp time) {
    (addTo(at<I>(), std::get<I>(all), record, time), ...);
  }
  void merge(Accumulators& all, Accumulators&& others) {  // NOLINT(*-not-moved): `mergeInto` moves
    (mergeInto(at<I>(), std::get<I>(all), std::get<I>(others)), ...);
  }
  std::tuple<ResultOf<A>...> result(Accumulators& all) {
    return {at<I>().result(std::get<I>(all))...};
  }
  std::tuple<ResultOf<A>...> resultSoFar(const Accumulators& all) {
    return {detail::resultSoFar(at<I>(), std::get<I>(all))...};
  }

 private:
  template <std::size_t Index>
  auto& at() {
    return boost::hana::at_c<Index>(aggregators_);
  }

  boost::hana::basic_tuple<A...> aggregators_;
};

template <class T, class... A>
consteval bool checkAggregators() {
  static_assert(sizeof...(A) > 0, "osprey: aggregate needs an aggregator, such as count()");
  return sizeof...(A) > 0 && (checkAggregator<A, T>() && ...);
}

/// Binds the aggregators to records of `T`, and returns them as one. Those that are `Absent` come
/// last, and are left out.
template <class T, class... A>
auto bindAggregators(A... aggregators) {
  constexpr auto given = (std::size_t{!std::same_as<A, Absent>} + ...);
  if constexpr (given < sizeof...(A)) {
    return [all = std::tie(aggregators...)]<std::size_t... I>(std::index_sequence<I...>) {
      return bindAggregators<T>(std::move(std::get<I>(all))...);
    }(std::make_index_sequence<given>{});
  } else if constexpr (sizeof...(A) == 1) {
    return bindTo<T>(std::move(aggregators)...);
  } else {
    return TupleAggregator<std::index_sequence_for<A...>,
                           decltype(bindTo<T>(std::move(aggregators)))...>{
        bindTo<T>(std::move(aggregators))...};
  }
}

}  // namespace osprey::detail
