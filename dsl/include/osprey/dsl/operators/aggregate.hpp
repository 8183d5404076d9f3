// `aggregate`, `reduce` and `count`: one result for each key, at the end of the input.
#pragma once

#include <osprey/dsl/aggregators/basic.hpp>
#include <osprey/dsl/aggregators/reduce.hpp>
#include <osprey/dsl/aggregators/several.hpp>
#include <osprey/dsl/keyed_stream.hpp>
#include <osprey/dsl/operators/keyed_operator.hpp>
#include <osprey/dsl/records/results.hpp>

namespace osprey {
namespace detail {

/// An aggregation runs whole, or as two halves with a shuffle between them.
enum class Half : std::uint8_t { Whole, Combiner, Merger };

/// Past this many keys a combiner sends what it has, so that its memory is bounded.
inline constexpr std::size_t mostCombinedKeys = 1U << 18U;

/// `In` is the stream's record, or for a merger a key with its accumulator.
template <Half Does, class K, class In, class A>
class AggregateOperator final : public KeyedOperator<K, In, AccumulatorOf<A>> {
  using Accumulator = AccumulatorOf<A>;

 public:
  AggregateOperator(const Wiring& connections, KeyedSeed<A>&& seed)
      : KeyedOperator<K, In, Accumulator>{connections, *seed.key},
        aggregator_(std::move(seed.logic)) {}

  void process(Batch& batch, std::size_t /*input*/) override {
    this->forEachKeyed(
        batch, [this] { return aggregator_.create(); },
        [this](Accumulator& accumulator, In& record) {
          if constexpr (Does == Half::Merger) {
            mergeInto(aggregator_, accumulator, record.value);
          } else {
            addTo(aggregator_, accumulator, std::move(record));
          }
        });
    if (Does == Half::Combiner && this->states.size() >= mostCombinedKeys) finish();
  }

  /// A combiner holds nothing across a barrier, so it has no state to save.
  void control(const Control& message) override {
    if (Does == Half::Combiner && message.kind == Control::Kind::Barrier) finish();
  }

  void finish() override {
    Collector<KeyValue<K, std::conditional_t<Does == Half::Combiner, Accumulator, ResultOf<A>>>>
        out{*this->wiring.outlets[0]};
    for (auto& [key, accumulator] : this->states) {
      if constexpr (Does == Half::Combiner) {
        out.push({key, std::move(accumulator)});
      } else {
        out.push({key, aggregator_.result(accumulator)});
      }
    }
    this->states.clear();
  }

 private:
  A aggregator_;
};

template <class K, class T, class A>
Preaggregation halvesOf(const std::shared_ptr<const Key>& key, const A& aggregator) {
  using Partial = KeyValue<K, AccumulatorOf<A>>;
  const auto partialKey = makeKey<K, Partial>(&Partial::key, key->typeName());
  return {makeFactory<AggregateOperator<Half::Combiner, K, T, A>>(KeyedSeed<A>{key, aggregator}),
          makeFactory<AggregateOperator<Half::Merger, K, Partial, A>>(
              KeyedSeed<A>{partialKey, aggregator}),
          &recordType<Partial>, partialKey, rounds<A>()};
}

template <class K, class T, class A>
auto addAggregation(const Port& input, std::string_view kind, A aggregator) {
  if constexpr (checkRecord<ResultOf<A>>()) {
    using Result = KeyValue<K, ResultOf<A>>;
    std::optional<Preaggregation> halves;
    if constexpr (isCopyable<A>) halves = halvesOf<K, T>(input.key(), aggregator);
    const Port port = addOperator<AggregateOperator<Half::Whole, K, T, A>, Result>(
        input, Node::Role::Step, kind, KeyedSeed<A>{input.key(), std::move(aggregator)});
    port.node().waitsForEnd = true;
    port.node().preaggregation = std::move(halves);
    return StreamProducer<Result>{port};
  }
}

template <class T>
KeyedStreamProducer<Unit, T> asOneKey(const Port& input) {
  return KeyedStreamProducer<Unit, T>{
      input.group(Grouping::Global, makeKey<Unit, T>([](const T&) { return Unit{}; }))};
}

}  // namespace detail

template <class K, class T>
template <class... A>
auto KeyedStreamProducer<K, T>::aggregate(A... aggregators) const {
  if constexpr (sizeof...(A) > 0 && (detail::checkAggregator<A, T>() && ...)) {
    return detail::addAggregation<K, T>(
        detail::Access::port(*this), "AggregateProducer",
        detail::together(detail::bindTo<T>(std::move(aggregators))...));
  } else {
    static_assert(sizeof...(A) > 0, "osprey: aggregate needs an aggregator, such as count()");
  }
}

template <class K, class T>
template <class F>
auto KeyedStreamProducer<K, T>::reduce(F function) const {
  if constexpr (std::is_invocable_r_v<T, F&, T&&, T&&>) {
    return detail::addAggregation<K, T>(detail::Access::port(*this), "ReduceProducer",
                                        detail::Reduce<T, F>{std::move(function)});
  } else {
    static_assert(detail::never<F>,
                  "osprey: reduce needs a callable that makes one record of two: T(T, T), with T, "
                  "T&& or const T&");
  }
}

template <class K, class T>
auto KeyedStreamProducer<K, T>::count() const {
  return detail::addAggregation<K, T>(detail::Access::port(*this), "CountProducer",
                                      osprey::count());
}

template <class T>
template <class... A>
auto StreamProducer<T>::aggregateAll(A... aggregators) const {
  return detail::asOneKey<T>(port_).aggregate(std::move(aggregators)...);
}

template <class T>
template <class F>
auto StreamProducer<T>::reduceAll(F function) const {
  return detail::asOneKey<T>(port_).reduce(std::move(function));
}

template <class T>
auto StreamProducer<T>::countAll() const {
  return detail::asOneKey<T>(port_).count();
}

}  // namespace osprey
