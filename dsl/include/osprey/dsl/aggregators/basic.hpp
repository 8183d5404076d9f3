// `count`, `sum` and `mean`.
#pragma once

#include <osprey/config/error.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey {
namespace detail {

struct Count {
  static std::uint64_t create() { return 0; }
  static void add(std::uint64_t& count, const auto& /*record*/) { ++count; }
  static void merge(std::uint64_t& count, std::uint64_t other) { count += other; }
  static std::uint64_t result(std::uint64_t count) { return count; }
};

/// A number, or a duration, which is a number with a unit.
template <class V>
struct Quantity {
  using Number = V;
  template <class Other>
  using As = Other;
  static V numberOf(V value) { return value; }
};

template <class Rep, class Period>
struct Quantity<std::chrono::duration<Rep, Period>> {
  using Number = Rep;
  template <class Other>
  using As = std::chrono::duration<Other, Period>;
  static Rep numberOf(As<Rep> value) { return value.count(); }
};

template <class V>
consteval bool checkQuantity() {
  constexpr bool adds = std::is_arithmetic_v<V> || AnyDuration<V>;
  static_assert(adds, "osprey: sum and mean need a number or a duration");
  return adds;
}

template <class Number>
struct Total {
  Number sum = 0;

  void add(Number value) { sum += value; }
  void merge(const Total& other) { sum += other.sum; }
  [[nodiscard]] Number get() const { return sum; }
};

/// Counts the times that it has wrapped, so that only a result that does not fit is an error,
/// whatever the order of the records.
template <>
struct Total<std::int64_t> {
  std::int64_t sum = 0;
  std::int64_t wraps = 0;

  void add(std::int64_t value) {
    if (__builtin_add_overflow(sum, value, &sum)) wraps += value < 0 ? -1 : 1;
  }

  void merge(const Total& other) {
    add(other.sum);
    wraps += other.wraps;
  }

  [[nodiscard]] std::int64_t get() const {
    if (wraps != 0) throw Error{"a sum does not fit in 64 bits"};
    return sum;
  }
};

template <class T, class F>
class Sum {
  using Value = Quantity<Selected<F, T>>;
  using Wide = std::conditional_t<
      std::floating_point<typename Value::Number>, double,
      std::conditional_t<std::is_signed_v<typename Value::Number>, std::int64_t, std::uint64_t>>;

 public:
  static consteval bool check() { return checkQuantity<Selected<F, T>>(); }

  explicit Sum(F selector) : selector_(std::move(selector)) {}

  static Total<Wide> create() { return {}; }
  void add(Total<Wide>& total, const T& record) {
    total.add(static_cast<Wide>(Value::numberOf(std::invoke(selector_, record))));
  }
  static void merge(Total<Wide>& total, const Total<Wide>& other) { total.merge(other); }
  static auto result(const Total<Wide>& total) {
    return typename Value::template As<Wide>{total.get()};
  }

 private:
  F selector_;
};

struct Average {
  double sum = 0;
  std::uint64_t count = 0;
};

template <class T, class F>
class Mean {
  using Value = Quantity<Selected<F, T>>;

 public:
  static consteval bool check() { return checkQuantity<Selected<F, T>>(); }

  explicit Mean(F selector) : selector_(std::move(selector)) {}

  static Average create() { return {}; }
  void add(Average& average, const T& record) {
    merge(average, {static_cast<double>(Value::numberOf(std::invoke(selector_, record))), 1});
  }
  static void merge(Average& average, const Average& other) {
    average.sum += other.sum;
    average.count += other.count;
  }
  static auto result(const Average& average) {
    return typename Value::template As<double>{average.sum / static_cast<double>(average.count)};
  }

 private:
  F selector_;
};

}  // namespace detail

[[nodiscard]] inline detail::Count count() { return {}; }

/// In 64 bits or a `double`. An unsigned sum wraps, and a signed one that does not fit is an error.
template <class F = std::identity>
[[nodiscard]] detail::Unbound<detail::Sum, F> sum(F selector = {}) {
  return {std::move(selector)};
}

template <class F = std::identity>
[[nodiscard]] detail::Unbound<detail::Mean, F> mean(F selector = {}) {
  return {std::move(selector)};
}

}  // namespace osprey
