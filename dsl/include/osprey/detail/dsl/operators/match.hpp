// `match`: finds a pattern among the records of each key.
#pragma once

#include <osprey/detail/dsl/operators/factory.hpp>
#include <osprey/detail/dsl/patterns/match_operator.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/dsl/keyed_stream.hpp>

namespace osprey {

/// The stream of matches that `match` returns. It also has two side outputs.
template <class K, class T>
class MatchStream : public StreamProducer<Match<K, T>> {
  using Matches = StreamProducer<Match<K, T>>;

 public:
  /// Programs call `match` instead.
  explicit MatchStream(const detail::Port& port) : Matches{port} {}

  /// Gives a `Match` for each attempt whose time ran out before it matched. That has the steps of
  /// the attempt's longest partial match.
  [[nodiscard]] Matches timedOut() const {
    const detail::Port& port = detail::Access::port(*this);
    port.node().outputs.resize(detail::TimedOutOutput + 1, &port.type());
    return Matches{port.output(detail::TimedOutOutput)};
  }
  /// Gives the records that were behind the watermark, and so took no part in any match.
  [[nodiscard]] StreamProducer<T> dropped() const {
    return StreamProducer<T>{detail::Access::port(*this).output(detail::LateOutput)};
  }

  /// Names the operator.
  MatchStream name(std::string_view text) const {
    Matches::name(text);
    return *this;
  }
  /// Sets how many tasks run the operator.
  MatchStream parallelism(std::int64_t tasks) const {
    Matches::parallelism(tasks);
    return *this;
  }
};

namespace detail {

template <class K, class T>
MatchStream<K, T> addMatch(const Port& input, MatchArguments<K, T> arguments) {
  const std::string error = arguments.pattern.spec.validationError();
  const Port port = addOperator<MatchOperator<K, T>, Match<K, T>, T>(
      input, Node::Role::Step, "MatchProducer", std::move(arguments));
  Node& node = port.node();
  node.inputs.inTimeOrder = true;
  node.time.needs = TimeUse::Needs::Times;
  node.time.accumulates = true;
  node.time.needsCompleteInput = true;
  node.dropReason = "that came too late; dropped() gives such records";
  node.addArgumentError(error);
  return MatchStream<K, T>{port};
}

template <class K, class T>
std::string printKey([[maybe_unused]] const K& key, const T& /*record*/) {
  if constexpr (isPrintable<K>) {
    std::string text;
    appendValue(text, key);
    return quoteForMessage(text);
  } else {
    return "of type " + typeName<K>();
  }
}

}  // namespace detail

template <class K, class T>
MatchStream<K, T> KeyedStreamProducer<K, T>::match(const Pattern<T>& pattern,
                                                   detail::SourceLine line) const {
  if constexpr (detail::isCopyable<T>) {
    return detail::addMatch<K, T>(detail::Access::port(*this).at(line),
                                  {pattern.definition_, detail::printKey<K, T>});
  } else {
    static_assert(detail::never<T>,
                  "osprey: a record may be in several matches, so match needs it to be copyable");
  }
}

}  // namespace osprey
