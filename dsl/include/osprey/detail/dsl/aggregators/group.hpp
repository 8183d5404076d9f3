// The aggregators that keep the records themselves, behind `group`, `coGroup` and the joins.
#pragma once

#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey::detail {

template <class T>
struct Group {
  /// The accumulator is as large as its records, so a combiner would only add work.
  static constexpr bool keepsRecords = true;

  static std::vector<T> create() { return {}; }
  static void add(std::vector<T>& records, T record) { records.push_back(std::move(record)); }
  static void merge(std::vector<T>& records, std::vector<T>&& others) {
    records.insert(records.end(), std::move_iterator{others.begin()},
                   std::move_iterator{others.end()});
  }
  static std::vector<T> result(std::vector<T>& records) { return std::move(records); }
};

template <class Left, class Right>
struct CoGroup {
  using Both = std::pair<std::vector<Left>, std::vector<Right>>;

  static constexpr bool keepsRecords = true;

  static Both create() { return {}; }
  static void add(Both& both, auto&& record, auto side) {
    std::get<side>(both).push_back(std::forward<decltype(record)>(record));
  }
  static void merge(Both& both, Both&& others) {
    Group<Left>::merge(both.first, std::move(others.first));
    Group<Right>::merge(both.second, std::move(others.second));
  }
  static Both result(Both& both) { return std::move(both); }
};

/// Adds a record to a window's accumulator. `side` says which input it is from, if there are two.
template <class A, class S, class T>
void addToWindow(A& aggregator, AccumulatorOf<A>& accumulator, S side, T&& record, Timestamp time) {
  if constexpr (isInstance<A, CoGroup>) {
    aggregator.add(accumulator, std::forward<T>(record), side);
  } else {
    addTo(aggregator, accumulator, std::forward<T>(record), time);
  }
}

}  // namespace osprey::detail
