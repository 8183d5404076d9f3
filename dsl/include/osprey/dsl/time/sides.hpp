// Reads the keyed inputs of an operator that acts on the watermark.
#pragma once

#include <osprey/dsl/operators/key.hpp>
#include <osprey/runtime/operator.hpp>

namespace osprey::detail {

template <std::size_t Index>
using Side = std::integral_constant<std::size_t, Index>;

/// Calls `advance(watermark)` and `visit(record, row, time)` in the order in which they came.
template <class T, class Advance, class Visit>
void forEachTimed(Batch& batch, Pulse& pulse, Advance advance, Visit visit) {
  const std::span<T> records = batch.records<T>();
  Timeline timeline{batch};
  for (std::size_t row = 0; row < records.size(); ++row) {
    advance(timeline.watermarkAt(row));
    visit(records[row], row, timeline.timeAt(row));
    pulse.check();
  }
  advance(timeline.lastWatermark());
}

/// Input `i` has records of the `i`th type, grouped by a `K`.
template <class K, class... In>
class Sides {
 public:
  explicit Sides(const Wiring& wiring) : Sides{wiring, std::index_sequence_for<In...>{}} {}

  /// Calls `advance(watermark)`, and `visit(side, key, record, time)` with a `Side`.
  template <class Advance, class Visit>
  void read(Batch& batch, std::size_t input, Advance advance, Visit visit) {
    if (input == 0) return readSide(Side<0>{}, batch, advance, visit);
    if constexpr (sizeof...(In) > 1) readSide(Side<1>{}, batch, advance, visit);
  }

 private:
  template <std::size_t... I>
  Sides(const Wiring& wiring, std::index_sequence<I...> /*inputs*/)
      : pulse_{&wiring.pulse}, columns_{columnOf<K, In>(*wiring.inputs.keys[I])...} {}

  template <std::size_t I, class Advance, class Visit>
  void readSide(Side<I> side, Batch& batch, Advance& advance, Visit& visit) {
    using T = std::tuple_element_t<I, std::tuple<In...>>;
    const std::span<const K* const> keys = std::get<I>(columns_)->select(batch.records<T>());
    forEachTimed<T>(batch, *pulse_, advance, [&](T& record, std::size_t row, Timestamp time) {
      visit(side, *keys[row], record, time);
    });
  }

  Pulse* pulse_;
  std::tuple<std::unique_ptr<KeyColumn<K, In>>...> columns_;
};

inline void advanceAll(const Wiring& wiring, Timestamp watermark) {
  for (Outlet* outlet : wiring.outlets) outlet->advance(watermark);
}

/// Counts a record as dropped, where no stream takes the record itself.
inline void countDropped(Outlet& outlet) { emit<bool>(outlet, true); }

}  // namespace osprey::detail
