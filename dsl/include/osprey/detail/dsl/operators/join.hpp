// `coGroup`, `join`, `leftJoin` and `outerJoin`: a window over two inputs.
#pragma once

#include <osprey/detail/dsl/operators/window.hpp>

namespace osprey {
namespace detail {

/// Whether `Other` can be joined to a stream keyed by `K`. If not, compiling this says why.
template <class K, class Other>
consteval bool checkOtherStream() {
  constexpr bool isChangelog = requires { typename Other::mapped_type; };
  constexpr bool fits =
      !isChangelog && requires { requires std::same_as<typename Other::key_type, K>; };
  static_assert(
      !isChangelog,
      "osprey: a stream cannot join a Changelog, whose old rows would stay in the result: "
      "make both changelogs, or use asOfJoin on the stream of the other's records");
  static_assert(
      fits || isChangelog,
      "osprey: both streams must be keyed, by keys of the same type: call groupByKey on each");
  return fits;
}

template <class... T>
consteval bool checkPairable() {
  static_assert((isCopyable<T> && ...),
                "osprey: a join may pair a record several times, so it must be copyable");
  return (isCopyable<T> && ...);
}

/// Sends each pair of a pane's records. `KeepsLeft` and `KeepsRight` also send that side's records
/// that have no partner.
template <class Row, bool KeepsLeft, bool KeepsRight>
struct SendPairs {
  static constexpr bool pairs = true;

  template <class K, class Both>
  static void send(Outlet& outlet, const Pane<K, Both>& pane) {
    pair(outlet, pane.key, pane.value.first, pane.value.second);
  }

  static void pair(Outlet& outlet, const auto& key, const auto& lefts, const auto& rights) {
    for (const auto& left : lefts) {
      for (const auto& right : rights) emit<Row>(outlet, Row{key, left, right});
      if constexpr (KeepsLeft) {
        if (rights.empty()) emit<Row>(outlet, Row{key, left, std::nullopt});
      }
    }
    if constexpr (KeepsRight) {
      if (!lefts.empty()) return;
      for (const auto& right : rights) emit<Row>(outlet, Row{key, std::nullopt, right});
    }
  }
};

template <class Row, class Send, class K, class L, class R, class W>
StreamProducer<Row> addCoGroup(const KeyedStreamProducer<K, L>& left,
                               const KeyedStreamProducer<K, R>& right, std::string_view kind,
                               W window) {  // NOLINT(performance-unnecessary-value-param)
  using A = CoGroup<L, R>;
  const Port port = addOperator<WindowOperator<K, W, WatermarkTrigger, A, Send, L, R>, Row, bool>(
      Access::port(left), Node::Role::Step, kind,
      WindowArguments<W, WatermarkTrigger, A>{window, {}, {}, {}});
  Access::port(right).connectSecondInput(port);
  describeWindow(port.node(), window);
  port.node().dropReason = "that came too late for their window";
  if (std::same_as<W, GlobalWindow>) port.node().time.gives = TimeUse::Gives::None;
  return StreamProducer<Row>{port};
}

template <bool KeepsLeft, bool KeepsRight, class K, class L, class Other, class W>
auto addJoin(const KeyedStreamProducer<K, L>& left, const Other& right, std::string_view kind,
             W window) {
  if constexpr (checkOtherStream<K, Other>()) {
    using R = Other::value_type;
    using Row = Joined<K, std::conditional_t<KeepsRight, std::optional<L>, L>,
                       std::conditional_t<KeepsLeft, std::optional<R>, R>>;
    if constexpr (checkPairable<L, R>() && checkWindow<W, L, R>()) {
      return addCoGroup<Row, SendPairs<Row, KeepsLeft, KeepsRight>>(left, right, kind,
                                                                    std::move(window));
    }
  }
}

}  // namespace detail

template <class K, class T>
template <class Other, class W>
auto KeyedStreamProducer<K, T>::coGroup(const Other& other, W shape,
                                        detail::SourceLine line) const {
  if constexpr (detail::checkOtherStream<K, Other>()) {
    using R = Other::value_type;
    if constexpr (detail::checkWindow<W, T, R>()) {
      using Row = Pane<K, typename detail::CoGroup<T, R>::Both>;
      return detail::addCoGroup<Row, detail::SendPane>(at(line), other, "CoGroupProducer",
                                                       std::move(shape));
    }
  }
}

template <class K, class T>
template <class Other, class W>
auto KeyedStreamProducer<K, T>::join(const Other& other, W shape, detail::SourceLine line) const {
  return detail::addJoin<false, false>(at(line), other, "JoinProducer", std::move(shape));
}

template <class K, class T>
template <class Other, class W>
auto KeyedStreamProducer<K, T>::leftJoin(const Other& other, W shape,
                                         detail::SourceLine line) const {
  return detail::addJoin<true, false>(at(line), other, "LeftJoinProducer", std::move(shape));
}

template <class K, class T>
template <class Other, class W>
auto KeyedStreamProducer<K, T>::outerJoin(const Other& other, W shape,
                                          detail::SourceLine line) const {
  return detail::addJoin<true, true>(at(line), other, "OuterJoinProducer", std::move(shape));
}

}  // namespace osprey
