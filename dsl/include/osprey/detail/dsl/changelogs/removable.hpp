// The forms of the built-in aggregators from which a record can be taken out again.
#pragma once

#include <map>
#include <osprey/detail/dsl/aggregators/exact_sum.hpp>
#include <osprey/dsl/aggregators/basic.hpp>
#include <osprey/dsl/aggregators/distinct.hpp>
#include <osprey/dsl/aggregators/filtered.hpp>

namespace osprey::detail {

/// Numbers and durations of up to 64 bits. The sums of other types are merged again.
template <class V>
concept ExactlySummable = AnyQuantity<V> && !WideNumber<typename Quantity<V>::Number>;

/// It has room for the sum of any 2^63 integers, so only its result can overflow.
struct IntegerSum {
  Int128 sum = 0;

  void add(Int128 value) { sum += value; }
  void remove(Int128 value) { sum -= value; }
  void merge(const IntegerSum& other) { sum += other.sum; }
  [[nodiscard]] Int128 get() const { return sum; }
};

template <class T, class F>
class RemovableSum : public Sum<T, F> {
  using Sum<T, F>::Sum;
};

template <class T, class F>
  requires ExactlySummable<Selected<F, T>>
class RemovableSum<T, F> {
 protected:
  using Value = Quantity<Selected<F, T>>;
  using Wide = Widened<typename Value::Number>;
  using Exact = std::conditional_t<std::floating_point<Wide>, ExactSum, IntegerSum>;

 public:
  explicit RemovableSum(F selector) : selector_(std::move(selector)) {}

  static Exact create() { return {}; }
  void add(Exact& total, const T& record) { total.add(numberOf(record)); }
  void remove(Exact& total, const T& record) { total.remove(numberOf(record)); }
  static void merge(Exact& total, const Exact& other) { total.merge(other); }
  static auto result(const Exact& total) {
    const auto sum = total.get();
    if (!std::floating_point<Wide> && sum != static_cast<Wide>(sum)) refuseSum(8 * sizeof(Wide));
    return typename Value::template As<Wide>{static_cast<Wide>(sum)};
  }

 private:
  Wide numberOf(const T& record) {
    return static_cast<Wide>(Value::numberOf(std::invoke(selector_, record)));
  }

  F selector_;
};

template <class T, class F>
class RemovableMean : public Mean<T, F> {
  using Mean<T, F>::Mean;
};

template <class T, class F>
  requires ExactlySummable<Selected<F, T>>
class RemovableMean<T, F> {
  using Counted = std::pair<AccumulatorOf<RemovableSum<T, F>>, std::uint64_t>;

 public:
  explicit RemovableMean(F selector) : sum_{std::move(selector)} {}

  static Counted create() { return {}; }
  void add(Counted& all, const T& record) {
    sum_.add(all.first, record);
    ++all.second;
  }
  void remove(Counted& all, const T& record) {
    sum_.remove(all.first, record);
    --all.second;
  }
  static void merge(Counted& all, const Counted& other) {
    all.first.merge(other.first);
    all.second += other.second;
  }
  static auto result(const Counted& all) {
    return Mean<T, F>::result({static_cast<double>(all.first.get()), all.second});
  }

 private:
  RemovableSum<T, F> sum_;
};

template <class V>
struct KeyOrder {
  bool operator()(const V& left, const V& right) const { return std::is_lt(compare(left, right)); }
};

/// How many records have each value.
template <class V>
using ValueCounts = std::map<V, std::uint64_t, KeyOrder<V>>;

template <class V>
void countOneLess(ValueCounts<V>& counts, const V& value) {
  if (const auto found = counts.find(value); found != counts.end() && --found->second == 0)
    counts.erase(found);
}

template <class T, class F>
class RemovableCountDistinct {
  using Value = Selected<F, T>;
  using Counts = ValueCounts<Value>;

 public:
  static constexpr bool hasEmptyResult = true;

  explicit RemovableCountDistinct(F selector) : selector_(std::move(selector)) {}

  static Counts create() { return {}; }
  void add(Counts& counts, const T& record) { ++counts[Value(std::invoke(selector_, record))]; }
  void remove(Counts& counts, const T& record) {
    countOneLess(counts, Value(std::invoke(selector_, record)));
  }
  static void merge(Counts& counts, const Counts& other) {
    for (const auto& [value, count] : other) counts[value] += count;
  }
  static std::uint64_t result(const Counts& counts) { return counts.size(); }

 private:
  F selector_;
};

// `removableFormOf` returns an aggregator with the same results. It has `remove` if one is known.
template <class A>
A removableFormOf(A aggregator) {
  return aggregator;
}

template <class F>
Unbound<RemovableSum, F> removableFormOf(Unbound<Sum, F> sum) {
  return {std::move(sum.selector)};
}

template <class F>
Unbound<RemovableMean, F> removableFormOf(Unbound<Mean, F> mean) {
  return {std::move(mean.selector)};
}

template <class F>
Unbound<RemovableCountDistinct, F> removableFormOf(Unbound<CountDistinct, F> distinct) {
  return {std::move(distinct.selector)};
}

template <class P, class A>
auto removableFormOf(UnboundFiltered<P, A> filtered) {
  return osprey::filtered(std::move(filtered.selector),
                          removableFormOf(std::get<0>(std::move(filtered.options))));
}

}  // namespace osprey::detail
