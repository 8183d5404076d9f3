// Folds the records of each batch by key, before the shuffle to `running`.
#pragma once

#include <osprey/detail/dsl/aggregators/combiner_bypass.hpp>
#include <osprey/detail/dsl/aggregators/combiner_output.hpp>
#include <osprey/detail/dsl/time/keyed_inputs.hpp>
#include <osprey/dsl/aggregators/aggregator.hpp>

namespace osprey::detail {

/// The combiner holds nothing between two batches, so it delays no record. A partial result has the
/// latest time of its records, and the watermark follows after all of a batch's results.
template <class K, class T, class A>
class RunningCombiner final : public Operator {
 public:
  RunningCombiner(const Wiring& wiring, A&& aggregator)
      : output_{*wiring.outlets[0]}, inputs_{wiring}, aggregator_(std::move(aggregator)) {}

  void process(Batch& batch, std::size_t input) override {
    const bool combining = bypass_.shouldCombine(batch.size());
    inputs_.read(
        batch, input, partials_, [](Timestamp /*watermark*/) {},
        [this, combining](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
          combining ? combine(key, record, time) : output_.sendRecord(*key, record, time);
        });
    for (auto& [key, partial] : partials_) {
      partial.accumulator ? output_.sendPartial(key, *partial.accumulator, partial.latest)
                          : output_.sendRecord(key, *partial.first, partial.latest);
    }
    partials_.clear();
    bypass_.evaluate();
    if (!batch.marks.empty()) output_.advance(batch.marks.back().watermark);
  }

 private:
  /// An accumulator may be costly to make, so a key gets one only with its second record.
  struct Partial {
    T* first;  // in the batch, and moved from once there is an accumulator
    Timestamp latest;
    std::optional<AccumulatorOf<A>> accumulator{};
  };

  void combine(const Hashed<K>& key, T& record, Timestamp time) {
    auto* const known = partials_.find(key);
    if (known == nullptr) {
      partials_.add(key, {std::addressof(record), time});
      return bypass_.countPartial();
    }
    auto& [first, latest, accumulator] = known->value;
    if (!accumulator)
      addTo(aggregator_, accumulator.emplace(aggregator_.create()), std::move(*first), latest);
    addTo(aggregator_, *accumulator, std::move(record), time);
    latest = std::max(latest, time);
  }

  CombinerOutput<K, AccumulatorOf<A>, T> output_;
  KeyedInputs<K, T> inputs_;
  A aggregator_;
  KeyTable<K, Partial> partials_;
  CombinerBypass bypass_;
};

}  // namespace osprey::detail
