// `window` and `windowAll`, and the aggregations of a windowed stream.
#pragma once

#include <osprey/detail/dsl/aggregators/group.hpp>
#include <osprey/detail/dsl/operators/aggregate.hpp>
#include <osprey/detail/dsl/time/count_window_operator.hpp>
#include <osprey/detail/dsl/time/window_operator.hpp>
#include <osprey/dsl/windowed_stream.hpp>

namespace osprey {
namespace detail {

struct SendPane {
  template <class K, class R>
  static void send(Outlet& outlet, Pane<K, R>&& pane) {
    emit<Pane<K, R>>(outlet, std::move(pane));
  }
};

/// Whether `W` is a window for records of `T...`. If not, compiling this says why.
template <class W, class... T>
consteval bool checkWindow() {
  constexpr bool isWindow = Window<W> || (std::same_as<W, CountWindow> && sizeof...(T) == 1);
  constexpr bool overlaps = std::same_as<W, Sliding> || !BuiltInWindow<W>;
  constexpr bool fits = !overlaps || (isCopyable<T> && ...);
  static_assert(
      isWindow,
      "osprey: this needs a window: tumbling, sliding, sessions, calendar, globalWindow, "
      "countWindow "
      "(but not in a join), or a struct whose assign(Timestamp) gives a range of TimeWindow");
  static_assert(
      fits || !isWindow,
      "osprey: this window may put a record in several panes, so the record must be copyable");
  return isWindow && fits;
}

template <class W>
void describeWindow(Node& node, const W& window) {
  constexpr bool ignoresTime = std::same_as<W, GlobalWindow> || std::same_as<W, CountWindow>;
  node.time.needs = ignoresTime ? TimeUse::Needs::TimesIfAny : TimeUse::Needs::Times;
  node.time.accumulates = true;
  node.time.needsCompleteInput = !std::same_as<W, GlobalWindow>;
  node.time.needsTimeOrder = std::same_as<W, CountWindow>;
  node.time.expiresState = std::same_as<W, CountWindow>;
  node.time.waitsForWatermark = !ignoresTime;
  // A built-in window ends after all its records, so the exact watermark matters only to a late
  // record.
  node.time.needsEveryWatermark = !BuiltInWindow<W>;
  node.waitsForEnd = std::same_as<W, GlobalWindow>;
  if constexpr (BuiltInWindow<W> && !std::same_as<W, GlobalWindow>)
    node.addArgumentError(window.validationError());
}

template <class K, class T, class A>
Preaggregation windowPreaggregationOf(const Key& key, const WindowGrid& grid, const A& aggregator) {
  return preaggregationInto<PartialOrRecord<K, AccumulatorOf<A>, T>, A>(
      key, makeFactory<WindowCombiner<K, T, A>>(std::pair{grid, aggregator}));
}

template <class K, class T, class A>
Preaggregation windowPreaggregationOf(const Key& key, GlobalWindow /*window*/,
                                      const A& aggregator) {
  Preaggregation halves = preaggregationInto<KeyValue<K, AccumulatorOf<A>>, A>(
      key, makeFactory<Combiner<K, T, A>>(aggregator));
  halves.losesTimes = true;
  return halves;
}

}  // namespace detail

template <class K, class T, class W, class G>
template <class A>
auto WindowedStream<K, T, W, G>::add(std::string_view kind, A aggregator) const {
  using Result = Pane<K, detail::ResultOf<A>>;
  const detail::WindowRules& rules = plan_.rules;
  bool firesEarly = true;
  if constexpr (std::same_as<G, WatermarkTrigger>) firesEarly = trigger_.firesEarly();
  std::optional<detail::Preaggregation> preaggregation;
  if constexpr (detail::Combinable<W, G> && detail::Preaggregable<A>) {
    if (!firesEarly)
      preaggregation =
          detail::windowPreaggregationOf<K, T>(*plan_.input().key(), window_, aggregator);
  }

  std::unique_ptr<detail::OperatorFactory> factory;
  bool panesShareRecords =
      rules.mode != Accumulation::Discarding && (firesEarly || rules.lateness > Duration{});
  if constexpr (std::same_as<W, detail::CountWindow>) {
    factory = detail::makeFactory<detail::CountWindowOperator<K, T, A>>(
        std::pair{window_, std::move(aggregator)});
    panesShareRecords = window_.size > window_.slide;
  } else {
    factory = detail::makeFactory<detail::WindowOperator<K, W, G, A, detail::SendPane, T>>(
        detail::WindowArguments<W, G, A>{window_, trigger_, std::move(aggregator), rules});
  }

  const detail::Port port = plan_.addOperator(kind, detail::recordType<Result>, std::move(factory));
  detail::Node& node = port.node();
  detail::describeWindow(node, window_);
  node.preaggregation = std::move(preaggregation);
  node.waitsForEnd &= !firesEarly;
  node.time.needsTimeOrder |= node.time.waitsForWatermark && std::same_as<A, detail::Group<T>>;
  node.time.leavesStalePanes =
      detail::Merging<W> && rules.mode == Accumulation::Accumulating && panesShareRecords;
  node.time.givesPartialPanes =
      rules.mode == Accumulation::Discarding && (firesEarly || rules.lateness > Duration{});
  if (detail::usesTime<A, T>) node.time.needs = detail::TimeUse::Needs::Times;
  if (!detail::isCopyable<A>) node.whySingle = "its aggregator cannot be copied";
  if constexpr (std::same_as<G, WatermarkTrigger>) {
    node.addArgumentError(trigger_.validationError());
  } else {
    node.time.needsEveryWatermark = true;
  }
  if (panesShareRecords && !detail::isCopyable<std::pair<detail::AccumulatorOf<A>, Result>>) {
    node.addArgumentError(
        "several of its panes cover the same records, but their result cannot be copied");
  }
  if (std::same_as<W, detail::CountWindow> &&
      (rules.lateness != Duration{} || rules.mode != Accumulation{})) {
    node.addArgumentError(
        "a count window gives one pane, so it takes no allowedLateness or accumulation");
  }
  return StreamProducer<Result>{port};
}

template <class K, class T, class W, class G>
template <class... A>
auto WindowedStream<K, T, W, G>::aggregate(A... aggregators) const {
  if constexpr (detail::checkAggregators<T, A...>()) {
    return add("WindowAggregateProducer", detail::bindAggregators<T>(std::move(aggregators)...));
  }
}

template <class K, class T, class W, class G>
template <class A, class B, class C, class D, class E, class F>
auto WindowedStream<K, T, W, G>::aggregate(A a, B b, C c, D d, E e, F f,
                                           detail::SourceLine line) const {
  return at(line).aggregate(std::move(a), std::move(b), std::move(c), std::move(d), std::move(e),
                            std::move(f), detail::Absent{});
}

template <class K, class T, class W, class G>
template <class F>
auto WindowedStream<K, T, W, G>::reduce(F function, detail::SourceLine line) const {
  if constexpr (detail::checkReduce<T, F>()) {
    return at(line).add("WindowReduceProducer", detail::Reduce<T, F>{std::move(function)});
  }
}

template <class K, class T, class W, class G>
auto WindowedStream<K, T, W, G>::count() const {
  return add("WindowCountProducer", osprey::count());
}

template <class K, class T, class W, class G>
auto WindowedStream<K, T, W, G>::group() const {
  return add("WindowGroupProducer", detail::Group<T>{});
}

template <class K, class T>
template <class W>
auto KeyedStreamProducer<K, T>::window(W shape, detail::SourceLine line) const {
  if constexpr (detail::checkWindow<W, T>()) {
    return WindowedStream<K, T, W>{detail::WindowPlan{detail::Access::port(*this).at(line)},
                                   std::move(shape), atWatermark()};
  }
}

template <class T>
template <class W>
auto StreamProducer<T>::windowAll(W shape, detail::SourceLine line) const {
  return detail::asOneKey<T>(port_).window(std::move(shape), line);
}

}  // namespace osprey
