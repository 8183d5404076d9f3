// `running` on a keyed stream: the aggregate so far, as a changelog.
#pragma once

#include <osprey/detail/dsl/aggregators/tuple_aggregator.hpp>
#include <osprey/detail/dsl/changelogs/changelog_operator.hpp>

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

template <class K, class T, class A>
class RunningOperator final : public ChangelogOperator<K, AccumulatorOf<A>, T> {
 public:
  RunningOperator(const Wiring& connections, A&& aggregator)
      : RunningOperator::ChangelogOperator{connections}, aggregator_(std::move(aggregator)) {}

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(
        batch, input, [this](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
          changed_.add(key, time);
          auto& entry = this->states.at(key, [this] { return aggregator_.create(); });
          addTo(aggregator_, entry.value, std::move(record), time);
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

}  // namespace detail

template <class K, class T>
template <class... Aggregators>
auto KeyedStreamProducer<K, T>::running(Aggregators... aggregators) const {
  if constexpr (detail::checkAggregators<T, Aggregators...>()) {
    using A = decltype(detail::bindAggregators<T>(std::move(aggregators)...));
    using R = detail::ResultOf<A>;
    if constexpr (detail::checkRow<R>()) {
      using enum detail::TimeUse::Needs;
      const detail::Port port =
          detail::addOperator<detail::RunningOperator<K, T, A>, detail::Upsert<K, R>>(
              detail::Access::port(*this), detail::Node::Role::Step, "RunningProducer",
              detail::bindAggregators<T>(std::move(aggregators)...));
      port.node().time = {.needs = detail::usesTime<A, T> ? Times : Nothing, .accumulates = true};
      return detail::changelogAt<K, R>(port);
    }
  }
}

}  // namespace osprey
