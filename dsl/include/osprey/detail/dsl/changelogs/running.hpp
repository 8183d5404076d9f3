// `running` on a keyed stream: the aggregate so far, as a changelog.
#pragma once

#include <osprey/detail/dsl/aggregators/preaggregation.hpp>
#include <osprey/detail/dsl/aggregators/tuple_aggregator.hpp>
#include <osprey/detail/dsl/changelogs/coalescing_operator.hpp>
#include <osprey/detail/dsl/changelogs/running_combiner.hpp>

namespace osprey {
namespace detail {

/// `In` is the stream's record type. If `Combined`, it is instead a combiner's `PartialOrRecord`.
template <bool Combined, class K, class In, class A>
class RunningOperator final : public CoalescingOperator<K, AccumulatorOf<A>, In> {
 public:
  RunningOperator(const Wiring& connections, A&& aggregator)
      : RunningOperator::CoalescingOperator{connections}, aggregator_(std::move(aggregator)) {}

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(
        batch, input, [this](Side<0>, const Hashed<K>& key, In& record, Timestamp time) {
          this->noteChange(key, time);
          auto& entry = this->states.at(key, [this] { return aggregator_.create(); });
          if constexpr (!Combined) {
            addTo(aggregator_, entry.value, std::move(record), time);
          } else if (auto* const partial = record.partial()) {
            mergeInto(aggregator_, entry.value, *partial);
          } else {
            addTo(aggregator_, entry.value, std::move(*record.record()), time);
          }
        });
  }

 private:
  void sendResult(const K& key) override {
    const AccumulatorOf<A>& accumulator = this->states.peek(key)->value;
    this->emitUpsert(
        key, std::optional<ResultOf<A>>{std::in_place, resultSoFar(aggregator_, accumulator)});
  }

  A aggregator_;
};

template <class K, class T, class A>
Changelog<K, ResultOf<A>> addRunning(const Port& input, A aggregator) {
  std::optional<Preaggregation> preaggregation;
  // Records that share their batch's memory are cheap to shuffle, and a combiner would copy them.
  if constexpr (Preaggregable<A> && !sharesMemoryWithinBatches<T>) {
    using Part = PartialOrRecord<K, AccumulatorOf<A>, T>;
    preaggregation =
        preaggregationInto<Part, A>(*input.key(), makeFactory<RunningCombiner<K, T, A>>(aggregator),
                                    makeFactory<RunningOperator<true, K, Part, A>>(aggregator));
  }
  const Port port = addOperator<RunningOperator<false, K, T, A>, Upsert<K, ResultOf<A>>>(
      input, Node::Role::Step, "RunningProducer", std::move(aggregator));
  using enum TimeUse::Needs;
  port.node().time = {.needs = usesTime<A, T> ? Times : Nothing, .accumulates = true};
  port.node().preaggregation = std::move(preaggregation);
  return changelogAt<K, ResultOf<A>>(port);
}

}  // namespace detail

template <class K, class T>
template <class... Aggregators>
auto KeyedStreamProducer<K, T>::running(Aggregators... aggregators) const {
  if constexpr (detail::checkAggregators<T, Aggregators...>()) {
    using A = decltype(detail::bindAggregators<T>(std::move(aggregators)...));
    if constexpr (detail::checkRow<detail::ResultOf<A>>()) {
      return detail::addRunning<K, T>(detail::Access::port(*this),
                                      detail::bindAggregators<T>(std::move(aggregators)...));
    }
  }
}

}  // namespace osprey
