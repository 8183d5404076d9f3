// The operator behind steps such as `map` and `filter`, which give at most one record for each
// input record and so need no collector.
#pragma once

#include <osprey/detail/dsl/callables.hpp>
#include <osprey/detail/dsl/operators/factory.hpp>
#include <osprey/dsl/collector.hpp>
#include <osprey/dsl/stream.hpp>

namespace osprey::detail {

/// What a row step does with its records, which decides what copies it can save.
enum class RowStep : std::uint8_t {
  Any,
  /// It gives one record for each. Plain records of an unchanged type then stay in their batch.
  Maps,
  /// It passes some records on, unchanged. `make` gets the batch's `isShared` as a third argument.
  Selects,
};

/// Puts the record in `slot` if `keep` is set. A small, trivially copyable record is written in
/// both cases, which avoids a branch that is often mispredicted.
template <class T>
Outlet::FillResult selectIf(bool keep, T* slot, T& record, [[maybe_unused]] bool isShared) {
  if constexpr (std::is_trivially_copyable_v<T> && !MayOwnHeap<T> && sizeof(T) <= cacheLine) {
    ::new (slot) T(std::move(record));
    return {.kept = keep};
  } else {
    if (!keep) return {.kept = false};
    if constexpr (isCopyable<T>) {
      if (isShared) return makeAt(slot, std::as_const(record));
    }
    return makeAt(slot, std::move(record));
  }
}

/// `make(record, slot)` may construct the output record in `slot`, and returns an
/// `Outlet::FillResult`.
template <class T, class U, class Make, RowStep Kind>
class RowStepOperator final : public Operator {
  static constexpr bool mapsInPlace = Kind == RowStep::Maps && std::same_as<T, U> &&
                                      std::is_trivially_copyable_v<T> && !MayOwnHeap<T>;

 public:
  RowStepOperator(const Wiring& wiring, Make&& make)
      : outlet_{wiring.outlets[0]}, rowsLeft_{&wiring.rowsLeft}, make_(std::move(make)) {}

  [[nodiscard]] bool takesSharedBatches() const override { return Kind == RowStep::Selects; }

  void process(Batch& batch, std::size_t /*input*/) override {
    Outlet& outlet = *outlet_;
    const std::span<T> records = batch.records<T>();
    outlet.enterSplit(batch.split);
    std::size_t mapped = 0;
    if constexpr (mapsInPlace) {
      if (outlet.canForward(batch)) mapped = mapInPlace(records);
      if (mapped > 0 && mapped == records.size()) return outlet.forward(batch);
    }
    [[maybe_unused]] const bool isShared = batch.isShared;
    const auto make = [=, this](U* slot, std::size_t row) {
      if constexpr (mapsInPlace) {
        if (row < mapped) return makeAt(slot, std::move(records[row]));
      }
      if constexpr (Kind == RowStep::Selects) {
        return make_(records[row], slot, isShared);
      } else {
        return make_(records[row], slot);
      }
    };
    forEachRowRange(
        batch, [&](Timestamp watermark) { outlet.advance(watermark); },
        [&](std::size_t row, std::size_t end) {
          // `fill` returns when the flush flag is set, which with a slow callable is after each
          // record.
          for (; row < end; row = outlet.fill<U>(row, end, batch.times(), make))
            rowsLeft_->store(batch.size() - row - 1, std::memory_order_relaxed);
        });
    rowsLeft_->store(0, std::memory_order_relaxed);
  }

 private:
  /// Replaces records with their results until a flush is due, and returns how many.
  std::size_t mapInPlace(std::span<T> records) {
    const FlushFlag& flushFlag = outlet_->flushFlag();
    FlagStride stride = stride_;
    std::size_t row = 0;
    while (row < records.size() && !flushFlag.due()) {
      const std::size_t count = std::min(stride.rows(flushFlag), records.size() - row);
      rowsLeft_->store(records.size() - row - count, std::memory_order_relaxed);
      for (T& record : records.subspan(row, count)) {
        T input = std::move(record);
        make_(input, std::addressof(record));
      }
      stride.count(count);
      row += count;
    }
    stride_ = stride;
    return row;
  }

  Outlet* outlet_;
  std::atomic<std::size_t>* rowsLeft_;
  Make make_;
  FlagStride stride_;
};

template <class U, RowStep Kind = RowStep::Any, class T, class Make>
StreamProducer<U> addRowStep(const StreamProducer<T>& input, std::string_view kind, Make make) {
  return StreamProducer<U>{addOperator<RowStepOperator<T, U, Make, Kind>, U>(
      Access::port(input), Node::Role::Step, kind, std::move(make))};
}

}  // namespace osprey::detail
