// `countDistinct`. It is exact, so it keeps every value that it has seen.
#pragma once

#include <osprey/detail/dsl/aggregators/distinct_set.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey {
namespace detail {

template <class T, class F>
class CountDistinct {
  using Value = Selected<F, T>;
  using Seen = DistinctSet<Value>;

 public:
  static constexpr bool rounds = false;
  static constexpr bool hasEmptyResult = true;
  static consteval bool check() { return checkEncodable<Value>(); }

  explicit CountDistinct(F selector) : selector_(std::move(selector)) {}

  static Seen create() { return {}; }
  void add(Seen& seen, const T& record) { seen.insert(std::invoke(selector_, record)); }
  static void merge(Seen& seen, const Seen& other) {
    for (const Value& value : other) seen.insert(value);
  }
  static std::uint64_t result(const Seen& seen) { return seen.size(); }

 private:
  F selector_;
};

}  // namespace detail

/// An aggregator that gives the exact number of distinct values of `selector(record)`, and holds
/// them all in memory. The values must be encodable. Two are equal if they would be the same key.
template <class F = std::identity>
[[nodiscard]] detail::Unbound<detail::CountDistinct, F> countDistinct(F selector = {}) {
  return {std::move(selector)};
}

}  // namespace osprey
