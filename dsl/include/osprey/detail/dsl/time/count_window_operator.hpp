// Aggregates each key's records by their count.
#pragma once

#include <osprey/detail/dsl/time/expiry.hpp>
#include <osprey/detail/dsl/time/keyed_inputs.hpp>
#include <osprey/detail/dsl/time/slice_queue.hpp>
#include <osprey/dsl/windows.hpp>

namespace osprey::detail {

/// Wraps an aggregator, and also tracks the span of the records' times.
template <class A>
struct WithTimeSpan {
  using TimedAccumulator = std::pair<TimeWindow, AccumulatorOf<A>>;

  TimedAccumulator create() { return {{Timestamp::max(), Timestamp::min()}, inner.create()}; }
  void merge(TimedAccumulator& accumulator, TimedAccumulator& other) {
    widen(accumulator.first, other.first);
    mergeInto(inner, accumulator.second, other.second);
  }
  static void widen(TimeWindow& span, TimeWindow by) {
    span = {std::min(span.start, by.start), std::max(span.end, by.end)};
  }

  A inner;
};

/// Window `i` ends after `(i + 1) * slide` records. The end of the input closes one more window, if
/// there is a record that no pane has covered.
template <class K, class T, class A>
class CountWindowOperator final : public Operator {
  using TimedAccumulator = WithTimeSpan<A>::TimedAccumulator;
  static constexpr bool canOverlap = isCopyable<TimedAccumulator>;

 public:
  CountWindowOperator(const Wiring& wiring, std::pair<CountWindow, A>&& arguments)
      : wiring_{wiring},
        shape_{arguments.first},
        aggregator_{std::move(arguments.second)},
        inputs_{wiring},
        windows_{wiring.stateStore, {}},
        expiry_{wiring, wiring.inputs.stateTtl} {}

  void process(Batch& batch, std::size_t input) override {
    inputs_.read(
        batch, input, *this,
        [this](Timestamp watermark) {
          expiry_.advance(watermark, [this](const K& key) { windows_.erase(key); });
          advanceAll(wiring_, watermark);
        },
        [this](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
          if (expiry_.active() && expiry_.touchAtWatermark(key, time)) windows_.erase(key);
          addRecord(key, record, time);
        });
  }

  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return windows_.tableToPrefetch(); }
  void fetch(std::span<const Hashed<K>> keys) {
    windows_.fetch(keys);
    expiry_.fetch(keys);
  }

  [[nodiscard]] std::optional<Timestamp> deadline() const override { return expiry_.deadline(); }
  void wake(Timestamp now) override {
    expiry_.wake(now, [this](const K& key) { windows_.erase(key); });
  }

  void finish() override {
    Outlet& outlet = *wiring_.outlets[0];
    windows_.drain([&](auto entries) {
      for (auto& [key, window] : entries) {
        if (window.openSlice || (window.count % shape_.slide != 0 && shape_.size > shape_.slide)) {
          outlet.stamp(std::max(window.lastTime, outlet.watermark()));
          fire(key, window);
        }
      }
    });
  }

  static void declare(const std::pair<CountWindow, A>& arguments, const Inputs& inputs,
                      StateSpec& spec) {
    spec.settings = describeShape(arguments.first);
    windowTable.declare(spec);
    queueTable.declare(spec);
    Expiry<K>::declare(inputs.stateTtl, inputs, spec);
  }

  void restore(const TaskState& state) override { advanceAll(wiring_, state.watermark); }

 private:
  static constexpr KeyedTable<K, std::int64_t, Timestamp, std::optional<TimedAccumulator>>
      windowTable{"runs"};
  static constexpr auto queueTable =
      KeyedTable<K, std::int64_t, TimedAccumulator>{"lanes"}.inRowsOf(windowTable);

  struct KeyWindow {
    std::int64_t count = 0;
    Timestamp lastTime{};
    std::optional<TimedAccumulator> openSlice;  // the slice that the next record goes to
    std::conditional_t<canOverlap, SliceQueue<WithTimeSpan<A>>, Unit> slices;

    [[nodiscard]] std::size_t heapBytes() const {
      return heapBytesOf(openSlice) + heapBytesOf(slices);
    }
  };

  struct Layout {
    static constexpr RowFormat format = windowTable.format();

    static void save(const KeyWindow& window, RowWriter& row) {
      windowTable.put(row, window.count, window.lastTime, window.openSlice);
      if constexpr (canOverlap) {
        window.slices.forEachSlice([&](std::int64_t last, const TimedAccumulator& slice) {
          queueTable.put(row, last, slice);
        });
      }
    }
    static KeyWindow load(const StateRow& row) {
      KeyWindow window = windowTable.only(row, [](std::int64_t count, Timestamp lastTime,
                                                  std::optional<TimedAccumulator>&& openSlice) {
        return KeyWindow{count, lastTime, std::move(openSlice), {}};
      });
      if constexpr (canOverlap) {
        queueTable.forEach(row, [&](std::int64_t last, TimedAccumulator&& slice) {
          window.slices.append(last, std::move(slice));
        });
      }
      return window;
    }
  };

  [[nodiscard]] std::int64_t lastWindowOf(std::int64_t position) const {
    return static_cast<std::int64_t>((static_cast<std::uint64_t>(position) + shape_.size) /
                                     shape_.slide) -
           1;
  }

  void addRecord(const Hashed<K>& recordKey, T& record, Timestamp time) {
    auto& entry = windows_.at(recordKey);
    auto& [key, window] = entry;
    const std::int64_t position = window.count++;
    window.lastTime = time;
    if (lastWindowOf(position) < position / shape_.slide) {
      wiring_.outlets[1]->stamp(time);
      return emit<T>(*wiring_.outlets[1], std::move(record));
    }
    if (!window.openSlice) window.openSlice.emplace(aggregator_.create());
    aggregator_.widen(window.openSlice->first, {time, plus(time, Duration{1})});
    addTo(aggregator_.inner, window.openSlice->second, std::move(record), time);

    if (window.count % shape_.slide == 0) {
      wiring_.outlets[0]->stamp(time);
      fire(key, window);
      if (shape_.size <= shape_.slide) windows_.erase(&entry);
    } else if (lastWindowOf(window.count) != lastWindowOf(position)) {
      closeSlice(window);
    }
  }

  void closeSlice(KeyWindow& window) {
    if constexpr (canOverlap) {
      if (window.openSlice)
        window.slices.append(lastWindowOf(window.count - 1), std::move(*window.openSlice));
      window.openSlice.reset();
    }
  }

  void fire(const K& key, KeyWindow& window) {
    if constexpr (canOverlap) {
      if (shape_.size > shape_.slide) {
        closeSlice(window);
        return send(key, window.slices.totalFor(aggregator_, (window.count - 1) / shape_.slide));
      }
    }
    send(key, std::move(window.openSlice));
  }

  void send(const K& key, std::optional<TimedAccumulator> total) {
    if (!total) return;
    using Result = Pane<K, ResultOf<A>>;
    emit<Result>(*wiring_.outlets[0], Result{key, wiring_.inputs.timed ? total->first : allTime,
                                             aggregator_.inner.result(total->second)});
  }

  Wiring wiring_;
  CountWindow shape_;
  WithTimeSpan<A> aggregator_;
  KeyedInputs<K, T> inputs_;
  KeyedState<K, KeyWindow, Layout> windows_;
  Expiry<K> expiry_;
};

}  // namespace osprey::detail
