// `latest` and `changelog`: a stream of records, or of panes, as a changelog.
#pragma once

#include <osprey/detail/dsl/changelogs/changelog_operator.hpp>
#include <osprey/detail/dsl/operators/group_by_key.hpp>

namespace osprey {
namespace detail {

struct NeverDeletes {
  bool operator()(const auto& /*record*/) const { return false; }
};

/// With event time, it keeps the time of each key's newest record, also after a delete.
template <class K, class T, class F>
class LatestOperator final : public ChangelogOperator<K, Timestamp, T> {
 public:
  LatestOperator(const Wiring& connections, F&& isDelete)
      : LatestOperator::ChangelogOperator{connections},
        isDelete_(std::move(isDelete)),
        expiry_{connections, connections.inputs.stateTtl} {}

  static void declare(const F& isDelete, const Inputs& inputs, StateSpec& spec) {
    LatestOperator::ChangelogOperator::declare(isDelete, inputs, spec);
    Expiry<K>::declare(inputs.stateTtl, inputs, spec);
  }

  void process(Batch& batch, std::size_t input) override {
    this->forEachChange(batch, input,
                        [this](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
                          if (this->wiring.inputs.timed && !isNewest(key, time)) return;
                          Upsert<K, T> change{*key, {}};  // the key may be within the record
                          if (!std::invoke(isDelete_, std::as_const(record)))
                            change.value = std::move(record);
                          emit<Upsert<K, T>>(*this->wiring.outlets[0], std::move(change));
                        });
  }

 private:
  bool isNewest(const Hashed<K>& key, Timestamp time) {
    Timestamp& newest = this->states.at(key, [time] { return time; }).value;
    if (time < newest) return false;
    newest = time;
    expiry_.touch(key, time);
    return true;
  }

  void endBatch(std::size_t /*records*/) override {
    expiry_.advance(this->watermark, [this](const K& key) { this->states.erase(key); });
    this->passWatermark();
  }

  F isDelete_;
  Expiry<K> expiry_;
};

/// A retraction that the new pane of its window follows at once is left out.
template <class K, class R>
class PaneChangesOperator final : public Operator {
 public:
  PaneChangesOperator(const Wiring& wiring, Unit /*nothing*/) : wiring_{wiring} {}

  void process(Batch& batch, std::size_t /*input*/) override {
    const std::span<Pane<K, R>> panes = batch.records<Pane<K, R>>();
    std::size_t next = 0;
    forEachRecord<Pane<K, R>>(batch, wiring_, [&](Pane<K, R>& pane) {
      ++next;
      const bool isReplaced = next < panes.size() && panes[next].window == pane.window &&
                              SameKey<K>{}(panes[next].key, pane.key);
      if (pane.retraction && isReplaced) return;
      Upsert<PaneKey<K>, Pane<K, R>> change{{pane.key, pane.window}, {}};
      if (!pane.retraction) change.value = std::move(pane);
      emit<decltype(change)>(*wiring_.outlets[0], std::move(change));
    });
  }

 private:
  Wiring wiring_;
};

template <class K, class R>
auto changelogOfPanes(const StreamProducer<Pane<K, R>>& panes) {
  if constexpr (checkRow<R>()) {
    const Port port = addOperator<PaneChangesOperator<K, R>, Upsert<PaneKey<K>, Pane<K, R>>>(
        Access::port(panes), Node::Role::Step, "PaneChangesProducer", Unit{});
    port.node().time = {.storesPanes = true, .needsWholePanes = true, .handlesRetractions = true};
    return Changelog<PaneKey<K>, Pane<K, R>>{
        port, port.group(Grouping::Key, keyOfUpserts<PaneKey<K>, Pane<K, R>>())};
  }
}

}  // namespace detail

template <class K, class T>
auto KeyedStreamProducer<K, T>::latest() const {
  return latest(detail::NeverDeletes{}, detail::unknownLine);
}

template <class K, class T>
template <class F>
auto KeyedStreamProducer<K, T>::latest(F isDelete, detail::SourceLine line) const {
  if constexpr (!std::predicate<F&, const T&>) {
    static_assert(detail::never<F>,
                  "osprey: latest needs a member pointer or a callable that says whether a record "
                  "deletes its key: bool(const T&)");
  } else if constexpr (detail::checkRow<T>()) {
    const detail::Port port =
        detail::addOperator<detail::LatestOperator<K, T, F>, detail::Upsert<K, T>>(
            detail::Access::port(*this).at(line), detail::Node::Role::Step, "LatestProducer",
            std::move(isDelete));
    detail::Node& node = port.node();
    node.needsKeyOrder = node.needsWholeSplits = true;
    node.time = {.needs = detail::TimeUse::Needs::TimesIfAny,
                 .accumulates = true,
                 .handlesRetractions = !std::same_as<F, detail::NeverDeletes>,
                 .expiresState = true};
    return detail::changelogAt<K, T>(port);
  }
}

template <class T>
auto StreamProducer<T>::changelog() const {
  if constexpr (detail::isInstance<T, Pane>) {
    return detail::changelogOfPanes(*this);
  } else {
    static_assert(detail::never<T>,
                  "osprey: changelog needs the panes of a window. For other records, call "
                  "groupByKey and then latest");
  }
}

}  // namespace osprey
