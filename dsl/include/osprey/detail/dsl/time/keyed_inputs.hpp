// Reads the keyed inputs of an operator that acts on the watermark.
#pragma once

#include <osprey/detail/core/operator.hpp>
#include <osprey/detail/dsl/operators/key.hpp>
#include <osprey/detail/dsl/records/key_table.hpp>
#include <osprey/detail/state/state_store.hpp>

namespace osprey::detail {

/// The index of an input, as a type. In a join, 0 is the left side and 1 the right.
template <std::size_t Index>
using Side = std::integral_constant<std::size_t, Index>;

/// Input `i` has records of the `i`th type, grouped by a `K`.
template <class K, class... In>
class KeyedInputs {
 public:
  explicit KeyedInputs(const Wiring& wiring)
      : KeyedInputs{wiring, std::index_sequence_for<In...>{}} {}

  /// Calls `advance(watermark)` for each mark and `visit(side, key, record, time)` for each record,
  /// in their order in the batch. `side` is a `Side`, and `key` is `Hashed`. The keys are
  /// prefetched from `state.tableToPrefetch()`, unless that is null. If there is
  /// `state.fetch(keys)`, it is called first, to load them from disk. The store may be trimmed
  /// between two records.
  template <class State, class Advance, class Visit>
  void read(Batch& batch, std::size_t input, State& state, Advance advance, Visit visit) {
    if (input == 0) return readSide(Side<0>{}, batch, state, advance, visit);
    if constexpr (sizeof...(In) > 1) readSide(Side<1>{}, batch, state, advance, visit);
  }

 private:
  template <std::size_t... I>
  KeyedInputs(const Wiring& wiring, std::index_sequence<I...> /*inputs*/)
      : flushFlag_{&wiring.flushFlag},
        rowsLeft_{&wiring.rowsLeft},
        store_{&wiring.stateStore},
        columns_{columnOf<K, In>(*wiring.inputs.keys[I])...} {}

  template <std::size_t I, class State, class Advance, class Visit>
  void readSide(Side<I> side, Batch& batch, State& state, Advance& advance, Visit& visit) {
    using T = std::tuple_element_t<I, std::tuple<In...>>;
    const std::span<T> records = batch.records<T>();
    const std::span<const Timestamp> times = batch.times();
    const std::span<const Hashed<K>> keys = std::get<I>(columns_)->select(records);
    std::size_t fetched = 0;
    forEachRowRange(batch, advance, [=, this, &state, &fetched](std::size_t row, std::size_t end) {
      while (row < end) {
        if (row == fetched) fetched = fetchFrom(row, keys, state);
        const std::size_t stop = std::min({end, fetched, row + stride_.rows(*flushFlag_)});
        stride_.count(stop - row);
        rowsLeft_->store(records.size() - stop, std::memory_order_relaxed);
        for (const KeyTableBase* const table = state.tableToPrefetch(); row < stop; ++row) {
          if (table != nullptr) table->prefetchAhead(keys, row);
          visit(side, keys[row], records[row], timeAt(times, row));
        }
        flushFlag_->check();
      }
    });
  }

  /// Fetches as many keys from `row` on as the budget allows, and returns the row after those.
  template <class State>
  std::size_t fetchFrom(std::size_t row, std::span<const Hashed<K>> keys, State& state) {
    if constexpr (requires { state.fetch(keys); }) {
      if (row > 0) store_->trim();
      const std::size_t count = std::min(keys.size() - row, store_->keysPerStep());
      state.fetch(keys.subspan(row, count));
      return row + count;
    }
    return keys.size();
  }

  FlushFlag* flushFlag_;
  FlagStride stride_;
  std::atomic<std::size_t>* rowsLeft_;
  StateStore* store_;
  std::tuple<std::unique_ptr<KeyColumn<K, In>>...> columns_;
};

/// Counts a record as dropped, for an operator that has no stream of dropped records.
inline void countDropped(Outlet& outlet) { emit<bool>(outlet, true); }

}  // namespace osprey::detail
