// `aggregate`, `reduce` and `count`: one result for each key, at the end of the input.
#pragma once

#include <osprey/detail/dsl/aggregators/combiner_bypass.hpp>
#include <osprey/detail/dsl/aggregators/combiner_limit.hpp>
#include <osprey/detail/dsl/aggregators/preaggregation.hpp>
#include <osprey/detail/dsl/aggregators/reduce.hpp>
#include <osprey/detail/dsl/aggregators/tuple_aggregator.hpp>
#include <osprey/detail/dsl/operators/keyed_operator.hpp>
#include <osprey/dsl/aggregators/basic.hpp>
#include <osprey/dsl/keyed_stream.hpp>
#include <osprey/dsl/results.hpp>

namespace osprey {
namespace detail {

/// `In` is the stream's record type. If `Combined`, it is instead a combiner's key and accumulator.
template <bool Combined, class K, class In, class A>
class AggregateOperator final : public KeyedOperator<K, In, AccumulatorOf<A>> {
  using Accumulator = AccumulatorOf<A>;

 public:
  AggregateOperator(const Wiring& connections, A&& aggregator)
      : KeyedOperator<K, In, Accumulator>{connections}, aggregator_(std::move(aggregator)) {}

  void process(Batch& batch, std::size_t /*input*/) override {
    this->forEachKeyed(
        batch, [this] { return aggregator_.create(); },
        [this](Accumulator& accumulator, In& record, Timestamp time) {
          if constexpr (Combined) {
            mergeInto(aggregator_, accumulator, record.value);
          } else {
            addTo(aggregator_, accumulator, std::move(record), time);
          }
        });
  }

  void finish() override {
    Collector<KeyValue<K, ResultOf<A>>> out{*this->wiring.outlets[0]};
    this->states.drain([&](auto entries) {
      for (auto& [key, accumulator] : entries) out.push({key, aggregator_.result(accumulator)});
    });
  }

 private:
  A aggregator_;
};

/// Folds records by key before the shuffle. It holds nothing across a barrier, so it has no state.
template <class K, class T, class A>
class Combiner final : public Operator {
  using Partial = KeyValue<K, AccumulatorOf<A>>;

 public:
  Combiner(const Wiring& wiring, A&& aggregator)
      : outlet_{wiring.outlets[0]}, inputs_{wiring}, aggregator_(std::move(aggregator)) {}

  void process(Batch& batch, std::size_t input) override {
    const bool combining = bypass_.shouldCombine(batch.size());
    inputs_.read(
        batch, input, held_, [this](Timestamp watermark) { outlet_->advance(watermark); },
        [this, combining](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
          if (!combining) return passOn(*key, record, time);
          auto& entry =
              held_.at(key, [this] { return bypass_.countPartial(), aggregator_.create(); });
          addTo(aggregator_, entry.value, std::move(record), time);
        });
    if (limit_.isReached(batch.size(), held_.size(), &held_)) finish();
  }

  void control(const Control& message) override {
    if (message.kind == Control::Kind::Barrier) finish();
  }

  void finish() override {
    for (auto& [key, accumulator] : held_)
      emit<Partial>(*outlet_, Partial{key, std::move(accumulator)});
    held_.clear();
    bypass_.evaluate();
  }

 private:
  void passOn(const K& key, T& record, Timestamp time) {
    Partial partial{key, aggregator_.create()};
    addTo(aggregator_, partial.value, std::move(record), time);
    emit<Partial>(*outlet_, std::move(partial));
  }

  Outlet* outlet_;
  KeyedInputs<K, T> inputs_;
  A aggregator_;
  KeyTable<K, AccumulatorOf<A>> held_;
  CombinerBypass bypass_;
  CombinerLimit limit_;
};

template <class K, class T, class A>
auto addAggregation(const Port& input, std::string_view kind, A aggregator) {
  if constexpr (checkRecord<ResultOf<A>>()) {
    using Result = KeyValue<K, ResultOf<A>>;
    std::optional<Preaggregation> preaggregation;
    if constexpr (Preaggregable<A>) {
      using Partial = KeyValue<K, AccumulatorOf<A>>;
      preaggregation = preaggregationInto<Partial, A>(
          *input.key(), makeFactory<Combiner<K, T, A>>(aggregator),
          makeFactory<AggregateOperator<true, K, Partial, A>>(aggregator));
    }
    const Port port = addOperator<AggregateOperator<false, K, T, A>, Result>(
        input, Node::Role::Step, kind, std::move(aggregator));
    Node& node = port.node();
    node.waitsForEnd = true;
    node.preaggregation = std::move(preaggregation);
    node.time = {.needs = usesTime<A, T> ? TimeUse::Needs::Times : TimeUse::Needs::Nothing,
                 .gives = TimeUse::Gives::None,
                 .accumulates = true};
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
  if constexpr (detail::checkAggregators<T, A...>()) {
    return detail::addAggregation<K, T>(detail::Access::port(*this), "AggregateProducer",
                                        detail::bindAggregators<T>(std::move(aggregators)...));
  }
}

template <class K, class T>
template <class A, class B, class C, class D, class E, class F>
auto KeyedStreamProducer<K, T>::aggregate(A a, B b, C c, D d, E e, F f,
                                          detail::SourceLine line) const {
  return at(line).aggregate(std::move(a), std::move(b), std::move(c), std::move(d), std::move(e),
                            std::move(f), detail::Absent{});
}

template <class K, class T>
template <class F>
auto KeyedStreamProducer<K, T>::reduce(F function, detail::SourceLine line) const {
  if constexpr (detail::checkReduce<T, F>()) {
    return detail::addAggregation<K, T>(detail::Access::port(*this).at(line), "ReduceProducer",
                                        detail::Reduce<T, F>{std::move(function)});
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
template <class A, class B, class C, class D, class E, class F>
auto StreamProducer<T>::aggregateAll(A a, B b, C c, D d, E e, F f, detail::SourceLine line) const {
  return detail::asOneKey<T>(port_).aggregate(std::move(a), std::move(b), std::move(c),
                                              std::move(d), std::move(e), std::move(f), line);
}

template <class T>
template <class F>
auto StreamProducer<T>::reduceAll(F function, detail::SourceLine line) const {
  return detail::asOneKey<T>(port_).reduce(std::move(function), line);
}

template <class T>
auto StreamProducer<T>::countAll() const {
  return detail::asOneKey<T>(port_).count();
}

}  // namespace osprey
