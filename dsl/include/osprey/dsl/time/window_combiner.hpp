// Folds records into slices before the shuffle to a tumbling or sliding window.
#pragma once

#include <osprey/dsl/aggregators/aggregator.hpp>
#include <osprey/dsl/time/sides.hpp>
#include <osprey/dsl/time/slices.hpp>

namespace osprey::detail {

/// A key's accumulator for the slice at this record's time, or a late record as it came.
template <class K, class Accumulator, class T>
struct WindowPart {
  K key;
  std::variant<Accumulator, T> content;

  [[nodiscard]] std::size_t heapBytes() const { return heapBytesOf(key) + heapBytesOf(content); }
};

/// It sends a slice before any watermark that ends a window of that slice, so no pane changes.
template <class K, class T, class A>
class WindowCombiner final : public Operator {
  using Part = WindowPart<K, AccumulatorOf<A>, T>;
  using Content = decltype(Part::content);

 public:
  WindowCombiner(const Wiring& wiring, std::pair<Grid, A>&& seed)
      : outlet_{wiring.outlets[0]},
        sides_{wiring},
        slices_{seed.first},
        aggregator_(std::move(seed.second)) {}

  void process(Batch& batch, std::size_t input) override {
    sides_.read(
        batch, input, [this](Timestamp watermark) { advance(watermark); },
        [this](Side<0>, const K& key, T& record, Timestamp time) {
          if (auto* table = slices_.tableAt(time)) {
            auto& accumulator =
                valueAt(*table, key, [this] { return ++held_, aggregator_.create(); });
            addTo(aggregator_, accumulator, std::move(record), time);
          } else {
            outlet_->stamp(time);
            emit<Part>(*outlet_, Part{key, Content{std::in_place_index<1>, std::move(record)}});
          }
        });
    if (held_ >= mostCombinedKeys) finish();
  }

  /// Once it is idle the watermark moves on without it, so then too it must hold nothing.
  void control(const Control& message) override {
    if (message.kind == Control::Kind::Barrier || message.kind == Control::Kind::Idle) finish();
  }

  void finish() override { sendUpTo(std::numeric_limits<std::int64_t>::max()); }

  void restore(const TaskState& state) override { slices_.closeUpTo(state.watermark); }

 private:
  void advance(Timestamp watermark) {
    if (slices_.closesBy(watermark)) {
      slices_.closeUpTo(watermark);
      watermark == Timestamp::max() ? finish() : sendUpTo(slices_.firstOpen() - 1);
    }
    outlet_->advance(watermark);
  }

  void sendUpTo(std::int64_t window) {
    slices_.drainUpTo(
        window, [this](const Slice& slice, const K& key, AccumulatorOf<A>& accumulator) {
          --held_;
          outlet_->stamp(slice.span.start);
          emit<Part>(*outlet_, Part{key, Content{std::in_place_index<0>, std::move(accumulator)}});
        });
  }

  Outlet* outlet_;
  Sides<K, T> sides_;
  Slices<K, AccumulatorOf<A>> slices_;
  A aggregator_;
  std::size_t held_ = 0;
};

}  // namespace osprey::detail
