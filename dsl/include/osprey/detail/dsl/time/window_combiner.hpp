// Folds records into slices before the shuffle to a tumbling or sliding window.
#pragma once

#include <osprey/detail/dsl/aggregators/combiner_bypass.hpp>
#include <osprey/detail/dsl/aggregators/combiner_limit.hpp>
#include <osprey/detail/dsl/aggregators/combiner_output.hpp>
#include <osprey/detail/dsl/records/key_table.hpp>
#include <osprey/detail/dsl/time/keyed_inputs.hpp>
#include <osprey/detail/dsl/time/slices.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey::detail {

/// It sends a slice before any watermark that ends one of the slice's windows, so the panes are the
/// same as without it. The event time of a partial result is the start of its slice. A late record
/// is passed on as it is, and so are all records during a bypass.
template <class K, class T, class A>
class WindowCombiner final : public Operator {
  using Table = KeyTable<K, AccumulatorOf<A>>;

 public:
  WindowCombiner(const Wiring& wiring, std::pair<WindowGrid, A>&& arguments)
      : output_{*wiring.outlets[0]},
        inputs_{wiring},
        slices_{arguments.first},
        aggregator_(std::move(arguments.second)) {}

  void process(Batch& batch, std::size_t input) override {
    const bool combining = !wasIdle_ && bypass_.shouldCombine(batch.size());
    const auto onWatermark = [this](Timestamp watermark) { advance(watermark); };
    if (Table* const only = combining ? tableForAll(batch) : nullptr) {
      inputs_.read(batch, input, *only, onWatermark,
                   [this, only](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
                     combine(*only, key, record, time);
                   });
    } else {
      inputs_.read(batch, input, slices_, onWatermark,
                   [this, combining](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
                     Table* const table = combining ? slices_.at(time) : nullptr;
                     table != nullptr ? combine(*table, key, record, time)
                                      : output_.sendRecord(*key, record, time);
                   });
    }
    if (limit_.isReached(batch.size(), held_, slices_.currentContents())) finish();
    if (std::exchange(sent_, false) && bypass_.evaluate()) finish();
  }

  /// It sends all that it holds at a barrier. It does so too when its task becomes idle, because
  /// the watermark downstream then advances without it. After that it cannot know which records are
  /// late, so it stops combining for good.
  void control(const Control& message) override {
    wasIdle_ |= message.kind == Control::Kind::Idle;
    if (message.kind == Control::Kind::Barrier || message.kind == Control::Kind::Idle) finish();
  }

  void finish() override { sendUpTo(std::numeric_limits<std::int64_t>::max()); }

  void restore(const TaskState& state) override { slices_.closeUpTo(state.watermark); }

 private:
  /// Returns the table of the slice that has all of the batch's records and stays open during the
  /// batch, or else null. Most batches have one, and their records then need no check each.
  Table* tableForAll(const Batch& batch) {
    Table* const table = slices_.currentContents();
    if (table == nullptr) return nullptr;
    if (!batch.marks.empty() && slices_.closesBy(batch.marks.back().watermark)) return nullptr;
    const TimeWindow span = slices_.current().span;
    return areAllWithin(batch.times(), span.start, span.end) ? table : nullptr;
  }

  void combine(Table& table, const Hashed<K>& key, T& record, Timestamp time) {
    auto& entry =
        table.at(key, [this] { return ++held_, bypass_.countPartial(), aggregator_.create(); });
    addTo(aggregator_, entry.value, std::move(record), time);
  }

  void advance(Timestamp watermark) {
    if (slices_.closesBy(watermark)) {
      slices_.closeUpTo(watermark);
      watermark == Timestamp::max() ? finish() : sendUpTo(slices_.firstOpen() - 1);
    }
    output_.advance(watermark);
  }

  void sendUpTo(std::int64_t window) {
    slices_.drainUpTo(window, [this](const Slice& slice, Table& table) {
      held_ -= table.size();
      sent_ = true;
      for (auto& [key, accumulator] : table)
        output_.sendPartial(key, accumulator, slice.span.start);
    });
  }

  CombinerOutput<K, AccumulatorOf<A>, T> output_;
  KeyedInputs<K, T> inputs_;
  Slices<Table> slices_;
  A aggregator_;
  std::size_t held_ = 0;
  CombinerBypass bypass_;
  CombinerLimit limit_;
  bool sent_ = false;  // since `bypass_` was last evaluated
  bool wasIdle_ = false;
};

}  // namespace osprey::detail
