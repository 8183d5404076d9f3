// Aggregates one or two keyed inputs by window. A tumbling or sliding window with no early pane is
// filled through slices, and becomes an open window only at its end. Any other is one from the
// start.
#pragma once

#include <osprey/dsl/time/lane.hpp>
#include <osprey/dsl/time/open_windows.hpp>
#include <osprey/dsl/time/window_combiner.hpp>

namespace osprey::detail {

template <class W, class G>
concept Sliceable = std::derived_from<W, Grid> && std::same_as<G, WatermarkTrigger>;

template <class W, class G, class A>
using WindowSeed = std::tuple<W, G, A, WindowRules>;

/// With two inputs, the aggregator's `add` takes a `Side` in place of the time.
template <class K, class W, class G, class A, class Send, class... In>
class WindowOperator final : public Operator {
  using Accumulator = AccumulatorOf<A>;
  using Record = std::tuple_element_t<0, std::tuple<In...>>;
  using Part = WindowPart<K, Accumulator, Record>;
  static constexpr bool overlaps = std::same_as<W, Sliding>;
  static constexpr bool combinable = Sliceable<W, G> && sizeof...(In) == 1;

 public:
  WindowOperator(const Wiring& wiring, WindowSeed<W, G, A>&& seed)
      : wiring_{wiring},
        shape_(std::move(std::get<0>(seed))),
        aggregator_(std::move(std::get<2>(seed))),
        lateness_{std::get<3>(seed).lateness},
        open_{wiring, aggregator_, std::get<1>(seed), std::get<3>(seed)} {
    if (!wiring.inputs.combined) sides_.emplace(wiring);
    if constexpr (Sliceable<W, G>) {
      if (!std::get<1>(seed).firesEarly()) slices_.emplace(shape_);
    }
  }

  void process(Batch& batch, std::size_t input) override {
    const auto onWatermark = [this](Timestamp watermark) {
      if (watermark > watermark_) advance(watermark);
    };
    if (sides_) {
      sides_->read(batch, input, onWatermark,
                   [this](auto side, const K& key, auto& record, Timestamp time) {
                     this->take(side, key, record, time);
                   });
    } else if constexpr (combinable) {
      forEachTimed<Part>(batch, wiring_.pulse, onWatermark,
                         [this](Part& part, std::size_t, Timestamp time) { takePart(part, time); });
    }
    pass(watermark_);
  }

  [[nodiscard]] std::optional<Timestamp> deadline() const override { return open_.deadline(); }
  void wake(Timestamp now) override {
    open_.wake(now, watermark_);
    pass(watermark_);
  }
  void finish() override { advance(Timestamp::max()); }

  static void declare(const WindowSeed<W, G, A>& seed, const Inputs& /*inputs*/, StateSpec& spec) {
    Open::declare(std::get<3>(seed), spec);
    spec.settings = describeShape(std::get<0>(seed));
    if constexpr (Sliceable<W, G>) {
      if (std::get<1>(seed).firesEarly()) return void(spec.settings += " with early panes");
      sliceTable.declare(spec);
      if constexpr (overlaps) laneTable.declare(spec);
    }
  }

  void save(TaskState& state) const override {
    open_.save(state);
    if constexpr (Sliceable<W, G>) {
      if (!slices_) return;
      slices_->forEach(sliceTable.saver(state));
      if constexpr (overlaps) {
        const auto put = laneTable.saver(state);
        for (const auto& entry : lanes_) {
          const std::int64_t firstOpen = std::max(entry.second.firstOpen, slices_->firstOpen());
          entry.second.forEachSlice([&](std::int64_t last, const Accumulator& accumulator) {
            put(entry.first, firstOpen, last, accumulator);
          });
        }
      }
    }
  }

  void restore(const TaskState& state) override {
    open_.restore(state);
    if constexpr (Sliceable<W, G>) {
      if (slices_) restoreSlices(*slices_, state);
    }
    pass(watermark_ = state.watermark);
  }

 private:
  using Open = OpenWindows<K, A, G, Send, Merging<W>>;
  static constexpr KeyedTable<K, Timestamp, Accumulator> sliceTable{"slices"};
  static constexpr KeyedTable<K, std::int64_t, std::int64_t, Accumulator> laneTable{"lanes"};

  void restoreSlices(Slices<K, Accumulator>& slices, const TaskState& state) {
    sliceTable.restore(state, [&](K&& key, Timestamp start, Accumulator&& accumulator) {
      slices.tableAt(start)->emplace(std::move(key), std::move(accumulator));
    });
    slices.closeUpTo(state.watermark);
    if constexpr (overlaps) {
      laneTable.restore(state, [this](const K& key, std::int64_t firstOpen, std::int64_t last,
                                      Accumulator&& accumulator) {
        Lane<A>& lane = lanes_[key];
        lane.firstOpen = firstOpen;
        lane.append(last, std::move(accumulator));
      });
    }
  }

  template <class S, class T>
  void fold(S side, Accumulator& accumulator, T&& record, Timestamp time) {
    if constexpr (sizeof...(In) == 1) {
      addTo(aggregator_, accumulator, std::forward<T>(record), time);
    } else {
      aggregator_.add(accumulator, std::forward<T>(record), side);
    }
  }

  Accumulator& accumulatorIn(KeyTable<K, Accumulator>& table, const K& key) {
    return valueAt(table, key, [this] { return aggregator_.create(); });
  }

  template <class S, class T>
  void take(S side, const K& key, T& record, Timestamp time) {
    if constexpr (Sliceable<W, G>) {
      if (auto* table = slices_ ? slices_->tableAt(time) : nullptr) {
        return fold(side, accumulatorIn(*table, key), std::move(record), time);
      }
    }
    if (takeSlowly(side, key, record, time)) {
      if constexpr (!std::same_as<G, WatermarkTrigger>) runEvents();  // a timer may be due already
      return;
    }
    Outlet& dropped = *wiring_.outlets[1];
    dropped.stamp(time);
    if constexpr (sizeof...(In) == 1) {
      emit<T>(dropped, std::move(record));
    } else {
      countDropped(dropped);
    }
  }

  /// Whether any window takes the record.
  template <class S, class T>
  bool takeSlowly(S side, const K& key, T& record, Timestamp time) {
    bool taken = false;
    const auto offer = [&](TimeWindow bounds) {
      taken |= open_.add(key, bounds, std::as_const(record), time, watermark_,
                         [&](Accumulator& accumulator) {
                           if constexpr (BuiltInWindow<W> && !overlaps) {
                             fold(side, accumulator, std::move(record), time);
                           } else {
                             fold(side, accumulator, std::as_const(record), time);
                           }
                         });
    };
    if constexpr (Sliceable<W, G>) {
      if (slices_) {
        const Slice slice = slices_->current();
        const std::int64_t ended = std::min(slice.last, slices_->firstOpen() - 1);
        const std::int64_t kept = shape_.firstOpenAt(minus(watermark_, lateness_));
        for (std::int64_t i = std::max(slice.first, kept); i <= ended; ++i) offer(shape_.window(i));
        if constexpr (overlaps) {
          if (slice.first > slice.last || slice.last == ended) return taken;
          fold(side, lanes_[key].reopen(aggregator_, slice.last), std::move(record), time);
          return true;
        }
        return taken;
      }
    }
    for (const TimeWindow bounds : shape_.assign(time)) offer(checked(bounds));
    return taken;
  }

  static TimeWindow checked(TimeWindow bounds) {
    if (BuiltInWindow<W> || bounds.start < bounds.end) return bounds;
    throw Error{"assign gave a window that does not end after its start"};
  }

  void takePart(Part& part, Timestamp time) {
    if (part.content.index() == 1)
      return take(Side<0>{}, part.key, std::get<1>(part.content), time);
    auto* table = slices_ ? slices_->tableAt(time) : nullptr;
    if (table == nullptr) throw Error{"a combiner's result came after its window had ended"};
    mergeInto(aggregator_, accumulatorIn(*table, part.key), std::get<0>(part.content));
  }

  void advance(Timestamp watermark) {
    watermark_ = watermark;
    if constexpr (Sliceable<W, G>) {
      if (slices_ && slices_->closesBy(watermark)) closeSlices(*slices_);
    }
    runEvents();
    pass(watermark);
  }

  void pass(Timestamp watermark) { advanceAll(wiring_, std::min(watermark, open_.hold())); }

  /// Each result follows the watermark just before its cause, wherever the batches were cut.
  void runEvents(std::optional<Timestamp> limit = {}) {
    for (auto next = open_.next(); next && *next <= limit.value_or(watermark_);
         next = open_.next()) {
      if (*next < Timestamp::max()) pass(justBefore(*next));
      open_.runNext(watermark_ == Timestamp::max());
    }
  }

  void closeSlices(Slices<K, Accumulator>& slices) {
    std::optional<std::int64_t> index = lanes_.empty() ? slices.firstFilled() : slices.firstOpen();
    while (index && shape_.window(*index).end <= watermark_) {
      const TimeWindow bounds = shape_.window(*index);
      runEvents(justBefore(bounds.end));
      pass(justBefore(bounds.end));
      closeWindow(slices, *index, bounds);
      index = lanes_.empty() ? slices.firstFilled() : *index + 1;
    }
    slices.closeUpTo(watermark_);
  }

  void closeWindow(Slices<K, Accumulator>& slices, std::int64_t index, TimeWindow bounds) {
    slices.drainUpTo(index, [&](const Slice& slice, const K& key, Accumulator& accumulator) {
      if constexpr (overlaps) {
        lanes_[key].append(slice.last, std::move(accumulator));
      } else {
        open_.adopt(key, bounds, std::move(accumulator));
      }
    });
    if constexpr (overlaps) {
      for (auto lane = lanes_.begin(); lane != lanes_.end();) {
        if (index < lane->second.firstOpen) {
          ++lane;
        } else if (std::optional<Accumulator> total = lane->second.totalFor(aggregator_, index)) {
          open_.adopt((lane++)->first, bounds, std::move(*total));
        } else {
          lanes_.erase(lane++);
        }
      }
    }
  }

  Wiring wiring_;
  W shape_;
  A aggregator_;
  Duration lateness_;
  Timestamp watermark_ = Timestamp::min();
  std::optional<Sides<K, In...>> sides_;  // a combiner's parts bring their keys
  Open open_;
  std::optional<Slices<K, Accumulator>> slices_;
  KeyTable<K, std::conditional_t<overlaps, Lane<A>, Unit>> lanes_;
};

}  // namespace osprey::detail
