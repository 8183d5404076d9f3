// `min`, `max` and `topK`.
#pragma once

#include <osprey/detail/dsl/records/compare.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey {
namespace detail {

/// Compares with the value's own `<` if it has one, and otherwise by its fields. NaN ranks above
/// every number.
template <class V>
bool ranksBelow(const V& left, const V& right) {
  if constexpr (requires { left < right; } && !(std::floating_point<V> && Encodable<V>)) {
    return left < right;
  } else {
    return std::is_lt(compare(left, right));
  }
}

/// Whether `value` ranks strictly above `other` if `Largest`, or else strictly below it.
template <bool Largest, class V>
bool isMoreExtreme(const V& value, const V& other) {
  return Largest ? ranksBelow(other, value) : ranksBelow(value, other);
}

template <class T, class F, bool Largest>
class Extreme {
  using Value = Selected<F, T>;

 public:
  static constexpr bool rounds = false;

  explicit Extreme(F selector) : selector_(std::move(selector)) {}

  static std::optional<Value> create() { return {}; }
  void add(std::optional<Value>& best, const T& record) {
    offer(best, Value(std::invoke(selector_, record)));
  }
  static void merge(std::optional<Value>& best, const std::optional<Value>& other) {
    if (other) offer(best, *other);
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a key has at least one record
  static Value result(const std::optional<Value>& best) { return best.value(); }

 private:
  static void offer(std::optional<Value>& best, const Value& value) {
    if (!best || isMoreExtreme<Largest>(value, *best)) best = value;
  }

  F selector_;
};

template <class T, class F>
using Min = Extreme<T, F, false>;

template <class T, class F>
using Max = Extreme<T, F, true>;

/// Keeps its records sorted. A tie is decided by the records' fields, never by their order of
/// arrival.
template <class T, class F>
class TopK {
  static_assert(Encodable<T>, "osprey: topK needs an encodable record, so that it can settle ties");
  using Value = Selected<F, T>;

 public:
  static constexpr bool rounds = false;

  TopK(F selector, std::size_t limit) : selector_(std::move(selector)), limit_{limit} {}

  static std::vector<T> create() { return {}; }
  /// `Given` is `T` or a reference to it. The default lets a caller write the record in braces.
  template <class Given = T>
  void add(std::vector<T>& top, Given&& record) {
    if (top.size() == limit_) {
      if (top.empty() || !ranksBefore(record, top.back())) return;
      top.pop_back();
    }
    const auto isBefore = [this](const T& left, const T& right) {
      return ranksBefore(left, right);
    };
    const auto place = std::upper_bound(top.begin(), top.end(), record, isBefore);
    top.insert(place, std::forward<Given>(record));
  }
  void merge(std::vector<T>& top, std::vector<T> other) {
    for (T& record : other) add(top, std::move(record));
  }
  static std::vector<T> result(const std::vector<T>& top) { return top; }

 private:
  bool ranksBefore(const T& left, const T& right) {
    const Value one(std::invoke(selector_, left));
    const Value other(std::invoke(selector_, right));
    if (ranksBelow(other, one)) return true;
    return !ranksBelow(one, other) && std::is_lt(compare(left, right));
  }

  F selector_;
  std::size_t limit_;
};

}  // namespace detail

/// An aggregator that gives the smallest `selector(record)`. It compares with `<`, or by fields if
/// the type has no `<`. NaN ranks above every number.
template <class F = std::identity>
[[nodiscard]] detail::Unbound<detail::Min, F> min(F selector = {}) {
  return {std::move(selector)};
}

/// An aggregator that gives the largest `selector(record)`. It compares with `<`, or by fields if
/// the type has no `<`. NaN ranks above every number.
template <class F = std::identity>
[[nodiscard]] detail::Unbound<detail::Max, F> max(F selector = {}) {
  return {std::move(selector)};
}

/// An aggregator that gives a vector of the `count` records with the largest `selector(record)`,
/// largest first. Ties are decided by the records' fields, so the records must be encodable.
template <class F = std::identity>
[[nodiscard]] detail::Unbound<detail::TopK, F, std::size_t> topK(std::size_t count,
                                                                 F selector = {}) {
  return {std::move(selector), {count}};
}

}  // namespace osprey
