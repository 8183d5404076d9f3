// The handle of a stream whose records are grouped by a key.
#pragma once

#include <osprey/dsl/stream.hpp>
#include <osprey/dsl/windows.hpp>

namespace osprey {

template <class T>
class Pattern;
template <class K, class T>
class MatchStream;

/// A stream of `T` that is grouped by a key `K`, as `groupByKey` and `groupBy` return it. All
/// records of one key go to one task, and those from one sender keep their order.
template <class K, class T>
class KeyedStreamProducer : public StreamProducer<T> {
  using Unkeyed = StreamProducer<T>;

 public:
  using key_type = K;

  explicit KeyedStreamProducer(const detail::Port& port) : Unkeyed{port} {}

  // clang-format off
  /// Gives `function(State&, record)` for each record. Each key has its own state, which starts as
  /// a copy of `initial`.
  template <class State, class F> [[nodiscard]] auto mapWithState(State initial, F function, detail::SourceLine line = {}) const;
  /// Gives a `KeyValue` with the aggregator's result for each key, at the end of the input. Several
  /// aggregators give a tuple.
  template <class... A> [[nodiscard]] auto aggregate(A... aggregators) const;
  /// Gives a `KeyValue` with the aggregator's result for each key, at the end of the input. Several
  /// aggregators give a tuple.
  template <class A, class B = detail::Absent, class C = detail::Absent, class D = detail::Absent,
            class E = detail::Absent, class F = detail::Absent>
  [[nodiscard]] auto aggregate(A a, B b = {}, C c = {}, D d = {}, E e = {}, F f = {},
                               detail::SourceLine line = {}) const;
  /// Like `aggregate`, with each key's records combined by `function(T, T)`, which must be
  /// associative and commutative.
  template <class F> [[nodiscard]] auto reduce(F function, detail::SourceLine line = {}) const;
  /// Gives a `KeyValue` with the number of records of each key, at the end of the input.
  [[nodiscard]] auto count() const;

  /// Returns the `Changelog<K, T>` of each key's newest record. That goes by event time if the stream
  /// has it, and otherwise, as among equal times, by the order of the input.
  [[nodiscard]] auto latest() const;
  /// Like `latest()`, but a record for which `isDelete(const T&)` is true deletes its key.
  template <class F> [[nodiscard]] auto latest(F isDelete, detail::SourceLine line = {}) const;
  /// Returns the `Changelog` of each key's aggregate so far. Several aggregators give a tuple.
  template <class... A> [[nodiscard]] auto running(A... aggregators) const;

  /// Puts each key's records in windows, such as `tumbling(1min)`. Returns a windowed stream, on
  /// which you call `count`, `reduce`, `aggregate` or `group`.
  template <class W> [[nodiscard]] auto window(W shape, detail::SourceLine line = {}) const;
  /// Gives a `Joined{key, left, right}` for each pair of records with the same key and window, when
  /// the window ends. `other` must have the same key type. With no window, both inputs are held in
  /// memory until they end.
  template <class Other, class W = detail::GlobalWindow>
  [[nodiscard]] auto join(const Other& other, W shape = {}, detail::SourceLine line = {}) const;
  /// Like `join`, but also gives this stream's records that have no partner. `right` is a
  /// `std::optional`.
  template <class Other, class W = detail::GlobalWindow>
  [[nodiscard]] auto leftJoin(const Other& other, W shape = {}, detail::SourceLine line = {}) const;
  /// Like `join`, but also gives the records of either stream that have no partner. `left` and
  /// `right` are each a `std::optional`.
  template <class Other, class W = detail::GlobalWindow>
  [[nodiscard]] auto outerJoin(const Other& other, W shape = {}, detail::SourceLine line = {}) const;
  /// Gives a pane for each key and window. Its value is a pair of vectors: the records of this
  /// stream, and those of `other`.
  template <class Other, class W = detail::GlobalWindow>
  [[nodiscard]] auto coGroup(const Other& other, W shape = {}, detail::SourceLine line = {}) const;
  /// Gives at once each pair of records with the same key whose event times meet `left + lower <=
  /// right <= left + upper`. A record older than the watermark is dropped.
  template <class Other>
  [[nodiscard]] auto intervalJoin(const Other& other, Duration lower, Duration upper, detail::SourceLine line = {}) const;
  /// Gives a `Joined{key, left, right}` for each record, where `right` is the latest record of `other`
  /// at or before its event time. It is empty if there is none, or if that is more than `maxAge`
  /// earlier. A record older than the watermark is dropped.
  template <class Other>
  [[nodiscard]] auto asOfJoin(const Other& other, std::optional<Duration> maxAge = {}, detail::SourceLine line = {}) const;

  /// Runs a part that has a `State` and timers for each key. Gives what its `process(record,
  /// State&, KeyContext<K, U>&)` and its timers push.
  template <class U, class P> [[nodiscard]] auto process(P logic, detail::SourceLine line = {}) const;
  /// Like `process(logic)`, with a second input. If `other` is keyed, `logic.processOther` gets its
  /// records, with the same state. If it is a `broadcast()`, every task calls `logic.onBroadcast`.
  template <class U, class Other, class P>
  [[nodiscard]] auto process(const Other& other, P logic, detail::SourceLine line = {}) const;
  /// Gives a `Match` for each occurrence of the pattern among a key's records, which it takes in
  /// order of event time.
  [[nodiscard]] MatchStream<K, T> match(const Pattern<T>& pattern, detail::SourceLine line = {}) const;
  /// Drops a record if a kept record of the same key is less than `within` before or after it. It
  /// uses event time if the stream has it, and otherwise the clock.
  [[nodiscard]] KeyedStreamProducer distinct(Duration within, detail::SourceLine line = {}) const;
  /// Gives the next step its records sorted by event time, as the watermark passes them. Records
  /// with equal times keep their order of arrival.
  [[nodiscard]] KeyedStreamProducer inTimeOrder() const;
  /// Like `inTimeOrder()`, but at equal times the lowest `tieBreak(record)` comes first.
  template <class F> [[nodiscard]] KeyedStreamProducer inTimeOrder(F tieBreak) const;
  // clang-format on

  /// Makes the next `mapWithState`, `process` or count window forget a key's state `timeToLive`
  /// after the key's newest record. It uses event time if the stream has it, and otherwise the
  /// clock.
  [[nodiscard]] KeyedStreamProducer stateTtl(Duration timeToLive) const {
    return KeyedStreamProducer{detail::Access::port(*this).withStateTtl(timeToLive)};
  }

  // The calls below do not change the records, so the stream stays keyed.
  /// Keeps the records for which `predicate(const T&)` is true. The stream stays keyed.
  template <class F>
  [[nodiscard]] KeyedStreamProducer filter(F predicate, detail::SourceLine line = {}) const {
    return keyed(Unkeyed::filter(std::move(predicate), line));
  }

  /// Calls `function(const T&)` on each record, and passes the record on. The stream stays keyed.
  template <class F>
  [[nodiscard]] KeyedStreamProducer peek(F function, detail::SourceLine line = {}) const {
    return keyed(Unkeyed::peek(std::move(function), line));
  }

  /// Like `StreamProducer::eventTime` with no watermarks. The stream stays keyed.
  template <class F>
  [[nodiscard]] KeyedStreamProducer eventTime(F selector, detail::SourceLine line = {}) const {
    return keyed(Unkeyed::eventTime(std::move(selector), line));
  }

  /// Like `StreamProducer::eventTime` with watermarks. The stream stays keyed.
  template <class F, class G>
  [[nodiscard]] KeyedStreamProducer eventTime(F selector, G watermarks,
                                              detail::SourceLine line = {}) const {
    return keyed(Unkeyed::eventTime(std::move(selector), std::move(watermarks), line));
  }

  /// Gives each record the time on the clock as its event time. The stream stays keyed.
  [[nodiscard]] KeyedStreamProducer processingTime() const {
    return keyed(Unkeyed::processingTime());
  }
  /// Declares that the operator just added subtracts retracted panes.
  KeyedStreamProducer handlesRetractions() const { return keyed(Unkeyed::handlesRetractions()); }
  /// Names the operator just added or, directly after the grouping, the next operator.
  KeyedStreamProducer name(std::string_view text) const { return keyed(Unkeyed::name(text)); }
  /// Sets how many tasks run the operator just added or, directly after the grouping, the next one.
  KeyedStreamProducer parallelism(std::int64_t tasks) const {
    return keyed(Unkeyed::parallelism(tasks));
  }
  /// Declares that this stream never ends.
  KeyedStreamProducer endless() const { return keyed(Unkeyed::endless()); }

 private:
  [[nodiscard]] KeyedStreamProducer at(detail::SourceLine line) const {
    return KeyedStreamProducer{detail::Access::port(*this).at(line)};
  }

  [[nodiscard]] KeyedStreamProducer keyed(const Unkeyed& stream) const {
    return KeyedStreamProducer{detail::Access::port(stream).keyedAs(detail::Access::port(*this))};
  }
};

}  // namespace osprey
