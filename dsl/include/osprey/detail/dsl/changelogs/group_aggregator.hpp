// The aggregators of a `regroup`, split into those that can take a row out and those that cannot.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey::detail {

template <class V, class Indices, class... A>
class GroupAggregator;

/// An aggregator with `remove` has its accumulator in the group's `Totals`. Any other has one in
/// the `Summary` of each node of a `RowTrie`, for which this is the folder.
template <class V, std::size_t... I, class... A>
class GroupAggregator<V, std::index_sequence<I...>, A...> {
  template <bool InTotals, class One>
  using Slot = std::conditional_t<Removes<One, V> == InTotals, AccumulatorOf<One>, std::monostate>;

 public:
  using Totals = std::tuple<Slot<true, A>...>;
  using Summary = std::tuple<Slot<false, A>...>;
  using Result =
      std::conditional_t<sizeof...(A) == 1, std::tuple_element_t<0, std::tuple<ResultOf<A>...>>,
                         std::tuple<ResultOf<A>...>>;
  static constexpr bool needsRows = !(Removes<A, V> && ...);

  explicit GroupAggregator(A... aggregators) : aggregators_{std::move(aggregators)...} {}

  Totals createTotals() { return Totals{createSlot<true, I>()...}; }
  void addToTotals(Totals& totals, const V& row) {
    forEachSlot<true>([&](auto& one, auto slot) { addTo(one, std::get<slot>(totals), row); });
  }
  void removeFromTotals(Totals& totals, const V& row) {
    forEachSlot<true>([&](auto& one, auto slot) { removeFrom(one, std::get<slot>(totals), row); });
  }

  Summary create() { return Summary{createSlot<false, I>()...}; }
  void add(Summary& summary, const V& row) {
    forEachSlot<false>([&](auto& one, auto slot) { addTo(one, std::get<slot>(summary), row); });
  }
  void merge(Summary& summary, const Summary& other) {
    forEachSlot<false>([&](auto& one, auto slot) {
      mergeCopy(one, std::get<slot>(summary), std::get<slot>(other));
    });
  }

  Result result(const Totals& totals, Summary& summary) {
    return Result(resultAt<I>(totals, summary)...);
  }

 private:
  template <std::size_t Index>
  static constexpr bool removes = Removes<std::tuple_element_t<Index, std::tuple<A...>>, V>;

  template <std::size_t Index>
  auto& at() {
    return boost::hana::at_c<Index>(aggregators_);
  }

  template <bool InTotals, std::size_t Index>
  auto createSlot() {
    if constexpr (removes<Index> == InTotals) {
      return at<Index>().create();
    } else {
      return std::monostate{};
    }
  }

  template <bool InTotals, class Visit>
  void forEachSlot(Visit visit) {
    const auto visitIfThere =
        [&]<std::size_t Index>(std::integral_constant<std::size_t, Index> slot) {
          if constexpr (removes<Index> == InTotals) visit(this->template at<Index>(), slot);
        };
    (visitIfThere(std::integral_constant<std::size_t, I>{}), ...);
  }

  template <std::size_t Index>
  auto resultAt([[maybe_unused]] const Totals& totals, [[maybe_unused]] Summary& summary) {
    if constexpr (removes<Index>) {
      return resultSoFar(at<Index>(), std::get<Index>(totals));
    } else {
      return at<Index>().result(std::get<Index>(summary));
    }
  }

  boost::hana::basic_tuple<A...> aggregators_;
};

}  // namespace osprey::detail
