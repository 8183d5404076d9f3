// `stddev`, `quantiles` and `approxDistinct`.
#pragma once

#include <osprey/detail/dsl/aggregators/exact_sum.hpp>
#include <osprey/detail/dsl/aggregators/sketches.hpp>
#include <osprey/detail/dsl/records/hash.hpp>
#include <osprey/dsl/aggregators/basic.hpp>

namespace osprey {
namespace detail {

/// Feeds numbers to a `Summary`, which has `addTimes` and `merge`.
template <class T, class F, class Summary>
class NumberSummary {
 public:
  static constexpr bool rounds = false;

  static consteval bool check() {
    constexpr bool fits = AnyQuantity<Selected<F, T>>;
    static_assert(fits, "osprey: stddev and quantiles need a number or a duration");
    return fits;
  }

  explicit NumberSummary(F selector) : selector_(std::move(selector)) {}

  static Summary create() { return {}; }
  void add(Summary& summary, const T& record) { summary.addTimes(numberOf(record), 1); }
  void remove(Summary& summary, const T& record) { summary.addTimes(numberOf(record), -1); }
  static void merge(Summary& summary, const Summary& other) { summary.merge(other); }

 private:
  double numberOf(const T& record) {
    return static_cast<double>(Quantity<Selected<F, T>>::numberOf(std::invoke(selector_, record)));
  }

  F selector_;
};

template <class T, class F>
struct StandardDeviation : NumberSummary<T, F, Moments> {
  using NumberSummary<T, F, Moments>::NumberSummary;

  static auto result(const Moments& moments) {
    return typename Quantity<Selected<F, T>>::template As<double>{moments.standardDeviation()};
  }
};

template <class T, class F>
class Quantiles : public NumberSummary<T, F, QuantileSketch> {
 public:
  Quantiles(F selector, std::vector<double> fractions)
      : Quantiles::NumberSummary{std::move(selector)}, fractions_{std::move(fractions)} {}

  [[nodiscard]] std::vector<double> result(const QuantileSketch& sketch) const {
    return sketch.at(fractions_);
  }

 private:
  std::vector<double> fractions_;
};

template <class T, class F>
class ApproxDistinct {
  using Value = Selected<F, T>;

 public:
  static constexpr bool hasEmptyResult = true;
  static consteval bool check() { return checkEncodable<Value>(); }

  explicit ApproxDistinct(F selector) : selector_(std::move(selector)) {}

  static HyperLogLog create() { return {}; }
  void add(HyperLogLog& sketch, const T& record) {
    sketch.add(hash_(Value(std::invoke(selector_, record))));
  }
  static void merge(HyperLogLog& sketch, const HyperLogLog& other) { sketch.merge(other); }
  static std::uint64_t result(const HyperLogLog& sketch) { return sketch.estimate(); }

 private:
  F selector_;
  StableHash<Value> hash_;
};

}  // namespace detail

/// An aggregator that gives the standard deviation of the sample of `selector(record)`, which must
/// be a number or a duration. The result is a `double`, or a duration that counts in `double`. It
/// is NaN for one record.
template <class F = std::identity>
[[nodiscard]] detail::Unbound<detail::StandardDeviation, F> stddev(F selector = {}) {
  return {std::move(selector)};
}

/// An aggregator that gives a `std::vector<double>` with a quantile of `selector(record)` for each
/// fraction, within 1% of the true value. A duration counts in its own unit. Throws `UsageError`
/// unless each fraction is from 0 to 1.
template <class F>
[[nodiscard]] detail::Unbound<detail::Quantiles, F, std::vector<double>> quantiles(
    F selector, std::vector<double> fractions) {
  detail::checkFractions(fractions);
  return {std::move(selector), {std::move(fractions)}};
}

/// An aggregator that estimates the number of distinct values of `selector(record)`, in at most
/// 16 KB. It is exact up to 1,024, and has a standard error of 0.81% above that.
template <class F = std::identity>
[[nodiscard]] detail::Unbound<detail::ApproxDistinct, F> approxDistinct(F selector = {}) {
  return {std::move(selector)};
}

}  // namespace osprey
