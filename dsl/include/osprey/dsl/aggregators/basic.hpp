// `count`, `sum` and `mean`.
#pragma once

#include <osprey/config/error.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey {
namespace detail {

struct Count {
  static constexpr bool hasEmptyResult = true;

  static std::uint64_t create() { return 0; }
  static void add(std::uint64_t& count, const auto& /*record*/) { ++count; }
  static void remove(std::uint64_t& count, const auto& /*record*/) { --count; }
  static void merge(std::uint64_t& count, std::uint64_t other) { count += other; }
  static std::uint64_t result(std::uint64_t count) { return count; }
};

/// Splits a number or a duration into its number and its unit.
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
concept AnyQuantity = AnyNumber<V> || AnyDuration<V>;

template <class Number>
concept UnsignedInteger = !std::floating_point<Number> && !std::numeric_limits<Number>::is_signed;

/// Throws the `Error` for a sum that overflows.
[[noreturn]] void refuseSum(std::size_t bits);

/// A running sum of floating-point or unsigned numbers.
template <class Number>
struct Total {
  Number sum = 0;

  void add(Number value) {
    if constexpr (std::floating_point<Number>) {
      sum += value;
    } else if (__builtin_add_overflow(sum, value, &sum)) [[unlikely]] {
      refuseSum(8 * sizeof(Number));  // no later record can bring an unsigned sum back
    }
  }
  void merge(const Total& other) { add(other.sum); }
  [[nodiscard]] Number get() const { return sum; }
};

/// A running sum of signed integers. It counts its overflows, so only a final result that does not
/// fit is an error, whatever the order of the records.
template <class Number>
  requires(!std::floating_point<Number> && !UnsignedInteger<Number>)
struct Total<Number> {
  Number sum = 0;
  std::int64_t wraps = 0;

  void add(Number value) {
    if (__builtin_add_overflow(sum, value, &sum)) wraps += value < 0 ? -1 : 1;
  }

  void merge(const Total& other) {
    add(other.sum);
    wraps += other.wraps;
  }

  [[nodiscard]] Number get() const {
    if (wraps != 0) refuseSum(8 * sizeof(Number));
    return sum;
  }
};

/// The type that numbers are summed in. It is never narrower than they are.
template <class Number>
using Widened = std::conditional_t<
    WideNumber<Number>, Number,
    std::conditional_t<std::floating_point<Number>, double,
                       std::conditional_t<UnsignedInteger<Number>, std::uint64_t, std::int64_t>>>;

/// Sums a type that has its own `+`. It starts from the first value, so the type needs no zero.
template <class T, class F>
class Sum {
  using Value = Selected<F, T>;

 public:
  static consteval bool check() {
    constexpr bool adds = requires(Value total, const Value& value) {
      { std::move(total) + value } -> std::convertible_to<Value>;
    };
    static_assert(adds, "osprey: sum needs a number, a duration, or a type with an operator+");
    return adds;
  }

  explicit Sum(F selector) : selector_(std::move(selector)) {}

  static std::optional<Value> create() { return {}; }
  void add(std::optional<Value>& total, const T& record) {
    addValue(total, Value(std::invoke(selector_, record)));
  }
  static void merge(std::optional<Value>& total, const std::optional<Value>& other) {
    if (other) addValue(total, *other);
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a key has at least one record
  static Value result(const std::optional<Value>& total) { return total.value(); }

 private:
  static void addValue(std::optional<Value>& total, const Value& value) {
    total = total ? Value(std::move(*total) + value) : value;
  }

  F selector_;
};

template <class T, class F>
  requires AnyQuantity<Selected<F, T>>
class Sum<T, F> {
  using Value = Quantity<Selected<F, T>>;
  using Wide = Widened<typename Value::Number>;

 public:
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
  static consteval bool check() {
    constexpr bool fits = AnyQuantity<Selected<F, T>>;
    static_assert(fits, "osprey: mean needs a number or a duration");
    return fits;
  }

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

/// An aggregator that gives the number of records, as a `std::uint64_t`.
[[nodiscard]] inline detail::Count count() { return {}; }

/// An aggregator that gives the sum of `selector(record)`. Numbers and durations are summed in at
/// least 64 bits, and an integer sum that does not fit fails the job. Any other type is summed with
/// its own `+`, which must be associative and commutative.
template <class F = std::identity>
[[nodiscard]] detail::Unbound<detail::Sum, F> sum(F selector = {}) {
  return {std::move(selector)};
}

/// An aggregator that gives the mean of `selector(record)`, which must be a number or a duration.
/// The result is a `double`, or a duration that counts in `double`.
template <class F = std::identity>
[[nodiscard]] detail::Unbound<detail::Mean, F> mean(F selector = {}) {
  return {std::move(selector)};
}

}  // namespace osprey
