// `running` on a keyed stream: the aggregate so far, as a changelog.
#pragma once

#include <osprey/detail/dsl/aggregators/preaggregation.hpp>
#include <osprey/detail/dsl/aggregators/tuple_aggregator.hpp>
#include <osprey/detail/dsl/changelogs/changelog_operator.hpp>
#include <osprey/detail/dsl/changelogs/running_combiner.hpp>

namespace osprey {
namespace detail {

/// The keys that a batch has changed, each with the latest time of its changes.
template <class K>
class ChangedKeys {
 public:
  void add(const Hashed<K>& key, Timestamp time) {
    Timestamp& latest = keys_.at(key, [time] { return time; }).value;
    latest = std::max(latest, time);
  }

  /// Calls `send(key, time)` for each key and forgets them. The store is trimmed in between.
  template <class Send>
  void drain(StateStore& store, Send send) {
    for (std::size_t count = 0; const auto& [key, time] : keys_) {
      send(key, time);
      if (++count % store.keysPerStep() == 0) store.trim();
    }
    keys_.clear();
  }

 private:
  KeyTable<K, Timestamp> keys_;
};

/// `In` is the stream's record type. If `Combined`, it is instead a combiner's `PartialOrRecord`.
template <bool Combined, class K, class In, class A>
class RunningOperator final : public ChangelogOperator<K, AccumulatorOf<A>, In> {
 public:
  RunningOperator(const Wiring& connections, A&& aggregator)
      : RunningOperator::ChangelogOperator{connections}, aggregator_(std::move(aggregator)) {}

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(
        batch, input, [this](Side<0>, const Hashed<K>& key, In& record, Timestamp time) {
          changed_.add(key, time);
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
  void endBatch() override {
    changed_.drain(this->wiring.stateStore, [this](const K& key, Timestamp time) {
      this->stamp(time);
      this->emitUpsert(
          key, std::optional<ResultOf<A>>{std::in_place,
                                          resultSoFar(aggregator_, this->states.peek(key)->value)});
    });
  }

  A aggregator_;
  ChangedKeys<K> changed_;
};

template <class K, class T, class A>
Changelog<K, ResultOf<A>> addRunning(const Port& input, A aggregator) {
  std::optional<Preaggregation> preaggregation;
  if constexpr (isCopyable<A> && !requires { A::keepsRecords; }) {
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
