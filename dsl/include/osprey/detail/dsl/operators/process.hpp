// `process`: the user's own keyed logic, with state and timers.
#pragma once

#include <osprey/detail/dsl/operators/join.hpp>
#include <osprey/detail/dsl/time/process_operator.hpp>

namespace osprey {
namespace detail {

template <class P, class T, class Context>
concept Processes = requires(P& process, T& record, P::State& state, Context& context) {
  process.process(std::move(record), state, context);
} && std::is_default_constructible_v<typename P::State>;

template <class P, class T, class Context>
concept ProcessesOther = requires(P& process, T& record, P::State& state, Context& context) {
  process.processOther(std::move(record), state, context);
};

template <class K, class U, class P, class BroadcastInput, class T, class... Other>
consteval bool checkProcess() {
  using Context = KeyContext<K, U, typename BroadcastInput::Shared>;
  static_assert(
      Processes<P, T, Context>,
      "osprey: process<U> needs a struct with a type State, and process(T, State&, "
      "KeyContext<K, U>&), where K is the key and T the record, taken as T, T&& or const T&");
  if constexpr (Processes<P, T, Context>) {
    constexpr bool takesOther = (ProcessesOther<P, Other, Context> && ...);
    constexpr bool timersFit =
        (HasOnTimer<P, Context> || !requires { &P::onTimer; }) &&
        (HasOnProcessingTimer<P, Context> || !requires { &P::onProcessingTimer; });
    static_assert(takesOther,
                  "osprey: process with a second keyed stream needs processOther(Other, State&, "
                  "KeyContext<K, U>&); with a broadcast stream, a type Shared and "
                  "onBroadcast(Other, Shared&)");
    static_assert(
        timersFit,
        "osprey: onTimer and onProcessingTimer must take (Timestamp, State&, KeyContext<K, U>&)");
    return takesOther && timersFit && checkRecord<Stored<U>>();
  }
  return false;
}

template <class K, class U, class BroadcastInput, class... In, class P>
auto addProcess(const Port& input, P process) {
  if constexpr (checkProcess<K, U, P, BroadcastInput, In...>()) {
    const Port port = addPart<ProcessOperator<K, U, P, BroadcastInput, In...>, Stored<U>>(
        input, Node::Role::Step, "ProcessProducer", std::move(process));
    constexpr bool hasTimers = HasOnTimer<P, KeyContext<K, U, typename BroadcastInput::Shared>>;
    Node& node = port.node();
    node.time.needs = hasTimers ? TimeUse::Needs::Times : TimeUse::Needs::TimesIfAny;
    node.time.needsEveryWatermark = true;
    node.time.expiresState = true;
    return StreamProducer<Stored<U>>{port};
  }
}

}  // namespace detail

template <class K, class T>
template <class U, class P>
auto KeyedStreamProducer<K, T>::process(P logic, detail::SourceLine line) const {
  return detail::addProcess<K, U, detail::Broadcast<void, void>, T>(
      detail::Access::port(*this).at(line), std::move(logic));
}

template <class K, class T>
template <class U, class Other, class P>
auto KeyedStreamProducer<K, T>::process(const Other& other, P logic,
                                        detail::SourceLine line) const {
  using R = Other::value_type;
  const detail::Port first = detail::Access::port(*this).at(line);
  if constexpr (requires(R& record, P::Shared& shared) {
                  logic.onBroadcast(std::move(record), shared);
                }) {
    const detail::Port control = detail::Access::port(other).broadcast();
    auto stream = detail::addProcess<K, U, detail::Broadcast<R, typename P::Shared>, T>(
        first, std::move(logic));
    control.connectRules(detail::Access::port(stream));
    return stream;
  } else if constexpr (!requires { typename Other::key_type; }) {
    static_assert(
        detail::never<P>,
        "osprey: process with a second stream needs that stream keyed, or for a broadcast, "
        "a type Shared and onBroadcast(Other, Shared&)");
  } else if constexpr (detail::checkOtherStream<K, Other>() &&
                       detail::checkProcess<K, U, P, detail::Broadcast<void, void>, T, R>()) {
    auto stream =
        detail::addProcess<K, U, detail::Broadcast<void, void>, T, R>(first, std::move(logic));
    detail::Access::port(other).connectSecondInput(detail::Access::port(stream));
    return stream;
  }
}

}  // namespace osprey
