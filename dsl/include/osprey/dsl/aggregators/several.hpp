// Several aggregators as one, whose result is a tuple.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey::detail {

template <class Indices, class... A>
class Several;

template <std::size_t... I, class... A>
class Several<std::index_sequence<I...>, A...> {
  using Accumulators = std::tuple<AccumulatorOf<A>...>;

 public:
  static constexpr bool rounds = (detail::rounds<A>() || ...);

  explicit Several(A... aggregators) : each_{std::move(aggregators)...} {}

  Accumulators create() { return Accumulators{at<I>().create()...}; }
  void add(Accumulators& all, const auto& record) {
    (addTo(at<I>(), std::get<I>(all), record), ...);
  }
  void merge(Accumulators& all, Accumulators&& others) {  // NOLINT(*-not-moved): `mergeInto` moves
    (mergeInto(at<I>(), std::get<I>(all), std::get<I>(others)), ...);
  }
  std::tuple<ResultOf<A>...> result(Accumulators& all) {
    return {at<I>().result(std::get<I>(all))...};
  }

 private:
  template <std::size_t Index>
  auto& at() {
    return boost::hana::at_c<Index>(each_);
  }

  boost::hana::basic_tuple<A...> each_;
};

template <class A>
A together(A aggregator) {
  return aggregator;
}

template <class... A>
auto together(A... aggregators) {
  return Several<std::index_sequence_for<A...>, A...>{std::move(aggregators)...};
}

}  // namespace osprey::detail
