// The fast path for tumbling and sliding windows. A record is added once, to its slice, and a
// window moves to `OpenWindows` only at its end.
#pragma once

#include <osprey/detail/dsl/time/open_windows.hpp>
#include <osprey/detail/dsl/time/slice_queue.hpp>
#include <osprey/detail/dsl/time/slice_state.hpp>
#include <osprey/detail/dsl/time/slices.hpp>

namespace osprey::detail {

/// `Open` is the operator's `OpenWindows`. `WindowOperator` describes the members.
template <class K, class A, class Open, bool Overlaps>
class SlicedWindows final : private RowLoader {
  using Accumulator = AccumulatorOf<A>;
  using Table = SliceState<K, A>;

 public:
  SlicedWindows(const WindowGrid& grid, A& aggregator, Open& open, StateStore& store)
      : aggregator_{&aggregator},
        open_{&open},
        store_{&store},
        slices_{grid, &store, &aggregator},
        queues_{makeQueues(store)} {
    store.setLoader(Table::table.format().table, *this);
  }

  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return slices_.tableToPrefetch(); }
  void fetch(std::span<const Hashed<K>> keys) {
    slices_.closeEvicted(*store_);
    if (Table* const table = slices_.currentContents()) table->fetch(keys);
  }

  template <class S, class T>
  bool addRecord(S side, const Hashed<K>& key, T& record, Timestamp time, Timestamp watermark) {
    Table* const table = slices_.at(time);
    if (table == nullptr) return addLate(side, key, record, time, watermark);
    addToWindow(*aggregator_, table->at(key), side, std::move(record), time);
    return true;
  }

  /// Merges a combiner's partial result into the slice that contains `time`.
  void merge(const Hashed<K>& key, Accumulator& part, Timestamp time) {
    Table* const table = slices_.at(time);
    if (table == nullptr) throw Error{"a combiner's result came after its window had ended"};
    table->merge(key, part);
  }

  template <class Before>
  void advance(Timestamp watermark, Before before) {
    if (!slices_.closesBy(watermark)) return;
    std::optional<std::int64_t> index = hasNoQueues() ? slices_.firstFilled() : slices_.firstOpen();
    while (index && slices_.grid().window(*index).end <= watermark) {
      const TimeWindow bounds = slices_.grid().window(*index);
      before(bounds.end);
      close(*index, bounds);
      index = hasNoQueues() ? slices_.firstFilled() : *index + 1;
    }
    slices_.closeUpTo(watermark);
  }

  static void declare(StateSpec& spec) {
    Table::table.declare(spec);
    if constexpr (Overlaps) queueTable.declare(spec);
  }

  void restore(const TaskState& state) { slices_.closeUpTo(state.watermark); }

 private:
  static constexpr std::size_t prefetchGroup = 32;
  static constexpr KeyedTable<K, std::int64_t, std::int64_t, Accumulator> queueTable{"lanes"};

  struct QueueLayout {
    static constexpr RowFormat format = queueTable.format();

    static void save(const SliceQueue<A>& queue, RowWriter& row) {
      queue.forEachSlice([&](std::int64_t last, const Accumulator& accumulator) {
        queueTable.put(row, queue.firstOpen, last, accumulator);
      });
    }
    static SliceQueue<A> load(const StateRow& row) {
      SliceQueue<A> queue;
      queueTable.forEach(row, [&](std::int64_t firstOpen, std::int64_t last, Accumulator&& part) {
        queue.firstOpen = std::max(queue.firstOpen, firstOpen);
        queue.append(last, std::move(part));
      });
      return queue;
    }
  };

  using Queues = std::conditional_t<Overlaps, KeyedState<K, SliceQueue<A>, QueueLayout>, Unit>;

  static Queues makeQueues([[maybe_unused]] StateStore& store) {
    if constexpr (Overlaps) {
      return {store, {}};
    } else {
      return {};
    }
  }

  [[nodiscard]] bool hasNoQueues() const {
    if constexpr (Overlaps) return queues_.empty();
    return true;
  }

  void restore(const StateRow& row) override {
    slices_.closeEvicted(*store_);
    slices_.at(sliceStartOf(row))->restore(row);
  }

  /// Adds a record that is in no window, or for which at least one window has ended.
  template <class S, class T>
  [[gnu::noinline]] bool addLate(S side, const Hashed<K>& key, T& record, Timestamp time,
                                 Timestamp watermark) {
    const WindowGrid& grid = slices_.grid();
    const Slice slice = slices_.current();
    const std::int64_t ended = std::min(slice.last, slices_.firstOpen() - 1);
    const std::int64_t kept = grid.firstOpenAt(minus(watermark, open_->lateness()));
    bool taken = false;
    for (std::int64_t i = std::max(slice.first, kept); i <= ended; ++i) {
      using Given = std::conditional_t<Overlaps, const T&, T&&>;
      taken |= open_->add(side, key, grid.window(i), static_cast<Given>(record), time, watermark);
    }
    if constexpr (Overlaps) {
      if (slice.first > slice.last || slice.last == ended) return taken;
      SliceQueue<A>& queue = queues_.at(key).value;
      queue.firstOpen = std::max(queue.firstOpen, slices_.firstOpen());
      Accumulator& reopened = queue.reopen(*aggregator_, slice.last);
      addToWindow(*aggregator_, reopened, side, std::move(record), time);
      return true;
    }
    return taken;
  }

  void close(std::int64_t index, TimeWindow bounds) {
    slices_.drainUpTo(index, [&](const Slice& slice, Table& table) {
      table.drain([&](auto entries) {
        if constexpr (Overlaps) {
          this->appendToQueues(slice, entries);
        } else {
          for (auto& [key, accumulator] : entries)
            open_->fireOnTime(key, bounds, std::move(accumulator));
        }
      });
    });
    if constexpr (Overlaps) sendTotals(index, bounds);
  }

  /// Works on a few keys at a time, and does each step for all of them, so that their cache misses
  /// overlap.
  template <class Entry>
  void appendToQueues(const Slice& slice, std::span<Entry> rest) {
    std::array<Hashed<K>, prefetchGroup> keys;
    std::array<KeyIndex::Id, prefetchGroup> ids{};
    const auto& queues = queues_.inMemory();
    while (!rest.empty()) {
      const std::size_t count = std::min(prefetchGroup, rest.size());
      for (std::size_t i = 0; i < count; ++i) keys[i] = rest[i].key;
      queues_.fetch({keys.data(), count});
      queues.prefetch(std::span<const Hashed<K>>{keys.data(), count});
      for (std::size_t i = 0; i < count; ++i) {
        const auto& queue = queues_.at(keys[i]);
        queue.value.prefetch();
        ids[i] = queues.idOf(&queue);
      }
      for (std::size_t i = 0; i < count; ++i) {
        queues.begin()[ids[i]].value.append(slice.last, std::move(rest[i].value));
      }
      rest = rest.subspan(count);
    }
  }

  void sendTotals(std::int64_t index, TimeWindow bounds) {
    queues_.update([&](auto& entry) {
      SliceQueue<A>& queue = entry.value;
      if (index < queue.firstOpen) return true;
      queue.firstOpen = index + 1;
      std::optional<Accumulator> total = queue.totalFor(*aggregator_, index);
      if (total) open_->fireOnTime(entry.key, bounds, std::move(*total));
      return total.has_value();
    });
  }

  A* aggregator_;
  Open* open_;
  StateStore* store_;
  Slices<Table, StateStore*, A*> slices_;
  Queues queues_;
};

}  // namespace osprey::detail
