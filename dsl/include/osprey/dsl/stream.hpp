// The stream handles with which a pipeline is written. Each operator is defined in its own header
// under detail/dsl/operators/, and described in docs/operators.md.
#pragma once

#include <osprey/detail/dsl/pipeline.hpp>
#include <osprey/dsl/async.hpp>

namespace osprey {

template <class T>
class Collected;
struct BadRecord;

namespace detail {

/// The default for a record type that is to be deduced from the callable.
struct Deduced;

/// The base of every handle. It sets the name and parallelism of the operator just added.
template <class Handle>
class OperatorHandle {
 public:
  // A handle refers to its operator, so the result of these calls may be ignored.
  /// Names the operator just added. Reports and errors show the name, and a checkpoint finds the
  /// operator's state by it. After a grouping or a `merge`, it names the next operator.
  Handle name(std::string_view text) const {
    Access::port(self()).node().givenName = text;
    return self();
  }

  /// Sets how many tasks run the operator just added. After a grouping or a `merge`, it applies to
  /// the next operator.
  Handle parallelism(std::int64_t tasks) const {
    Access::port(self()).node().givenParallelism = tasks;
    return self();
  }

  /// Lets the operator just added resume from a checkpoint in which its state has the type `Old`.
  /// Each such state becomes `convert(Old)`, which must return the present type of the state or the
  /// accumulator. Call it once for each earlier type.
  template <class Old, class F>
  Handle migrateState(F convert) const;

 private:
  friend Handle;
  OperatorHandle() = default;
  [[nodiscard]] const Handle& self() const { return static_cast<const Handle&>(*this); }
};

}  // namespace detail

/// A handle to a sink, on which you can set its `name` and `parallelism`.
class StreamConsumer : public detail::OperatorHandle<StreamConsumer> {
 public:
  explicit StreamConsumer(const detail::Port& port) : port_{port} {}

 private:
  friend detail::Access;
  detail::Port port_;
};

/// A stream of `T`. The handle is cheap to copy. If you use it twice, both consumers get every
/// record.
///
/// Its calls build the pipeline, and throw `Error` once the job has started. The callables run
/// later, on the job's threads, and an exception from one fails the job. Leave out the `line`
/// arguments: they record the place of the call, for that error.
template <class T>
class StreamProducer : public detail::OperatorHandle<StreamProducer<T>> {
 public:
  using value_type = T;

  explicit StreamProducer(const detail::Port& port) : port_{port} {}

  // clang-format off
  /// Gives `function(record)` for each record. It may take `T`, `T&&` or `const T&`.
  template <class F> [[nodiscard]] auto map(F function, detail::SourceLine line = {}) const;
  /// Keeps the records for which `predicate(const T&)` is true.
  template <class F> [[nodiscard]] StreamProducer filter(F predicate, detail::SourceLine line = {}) const;
  /// Calls `function(const T&)` on each record, and passes the record on unchanged.
  template <class F> [[nodiscard]] StreamProducer peek(F function, detail::SourceLine line = {}) const;
  /// Gives the elements of the range or optional that `function(record)` returns. As `flatMap<U>`,
  /// gives what `function(record, Collector<U>&)` pushes. A `std::string_view` becomes a
  /// `std::string`.
  template <class U = detail::Deduced, class F> [[nodiscard]] auto flatMap(F function, detail::SourceLine line = {}) const;
  /// For a stream of `std::variant`, gives the `U` of each record that holds one.
  template <class U> [[nodiscard]] auto ofType() const;
  /// Like `map`, but an exception does not fail the job. Returns `Attempts`, which has a stream of
  /// `values` and a stream of `failures`.
  template <class F> [[nodiscard]] auto tryMap(F function, detail::SourceLine line = {}) const;
  /// Calls `function(record, Completion<U>)`, which starts some work and returns. Gives the value
  /// that any thread later sets on that `Completion`. The record is valid only during the call to
  /// `function`. Returns a stream of `U` that also has `failures()`.
  template <class U, class F> [[nodiscard]] auto mapAsync(F function, Async options = {}, detail::SourceLine line = {}) const;
  /// Returns the stream of the input that the source could not read, which then no longer fails the
  /// job. Call it on the stream that `from` returns. Throws `Error` if that source has no
  /// `Rejects`.
  [[nodiscard]] StreamProducer<BadRecord> badRecords() const;
  /// Runs a bolt, and gives what its `process(T, Collector<U>&)` pushes. Each task has its own copy
  /// of the bolt.
  template <class U, class B> [[nodiscard]] auto transform(B bolt, detail::SourceLine line = {}) const;

  /// Gives the records of this stream and of `others`, which must have the same record type. Throws
  /// `Error` if one belongs to another environment.
  template <class... Others> [[nodiscard]] StreamProducer merge(const Others&... others) const;
  /// Spreads the records evenly over the next operator's tasks, which get their own threads.
  [[nodiscard]] StreamProducer shuffle() const;
  /// Sends each record to every task of the next operator.
  [[nodiscard]] StreamProducer broadcast() const;
  /// For the control stream of a `process`: holds that step's records until `isReady(rule)` has been
  /// true, or this stream has ended. Throws `Error` unless it follows `broadcast()`.
  template <class F> [[nodiscard]] StreamProducer readyAfter(F isReady) const;
  /// For the control stream of a `process`: gives that step its rules and its records in the order
  /// of their event times. Throws `Error` unless it follows `broadcast()`.
  [[nodiscard]] StreamProducer inTimeOrder() const;
  /// Sends all records to the first task of the next operator.
  [[nodiscard]] StreamProducer global() const;
  /// Returns a `KeyedStreamProducer`, in which all records of one key go to one task. A selector is
  /// a member pointer, or a copyable callable that takes `const T&`. With several selectors, the
  /// key is a tuple. The key must be `Encodable`.
  template <class... F> [[nodiscard]] auto groupByKey(F... selectors) const;
  /// Like `groupByKey`, but the key is a `Record` of the named fields. The names may be in a
  /// vector. `T` must be `Record` or have `OSPREY_FIELDS`. Throws `Error` if there are no names, or
  /// if the struct has no such field that can be a key.
  template <class... Names> [[nodiscard]] auto groupBy(const Names&... fields) const;

  /// Gives each record the event time `selector(record)`, and never drops one silently. On bounded
  /// input, the watermark waits for the end. On other input, it is the newest time seen, and a
  /// record that is too late for a window or join fails the job.
  template <class F> [[nodiscard]] StreamProducer eventTime(F selector, detail::SourceLine line = {}) const;
  /// Gives each record the event time `selector(record)`. `watermarks` is `ascending()`,
  /// `outOfOrder(d)` or your own generator. Call it directly after the source and the steps that
  /// parse.
  template <class F, class G> [[nodiscard]] StreamProducer eventTime(F selector, G watermarks, detail::SourceLine line = {}) const;
  /// Returns the stream of the records that `maxJump` has dropped. Call it on the stream that
  /// `eventTime` returns.
  [[nodiscard]] StreamProducer diverted() const;
  /// Gives each record the time on the clock as its event time.
  [[nodiscard]] StreamProducer processingTime() const;

  /// Puts all records in windows, such as `tumbling(1min)`, under the single key `Unit`. Returns a
  /// windowed stream.
  template <class W> [[nodiscard]] auto windowAll(W shape, detail::SourceLine line = {}) const;
  /// Aggregates the whole stream, and gives one `KeyValue` with the key `Unit` at the end of the
  /// input. Several aggregators give a tuple. An empty stream gives nothing.
  template <class... A> [[nodiscard]] auto aggregateAll(A... aggregators) const;
  /// Aggregates the whole stream, and gives one `KeyValue` with the key `Unit` at the end of the
  /// input. Several aggregators give a tuple. An empty stream gives nothing.
  template <class A, class B = detail::Absent, class C = detail::Absent, class D = detail::Absent,
            class E = detail::Absent, class F = detail::Absent>
  [[nodiscard]] auto aggregateAll(A a, B b = {}, C c = {}, D d = {}, E e = {}, F f = {},
                                  detail::SourceLine line = {}) const;
  /// Like `aggregateAll`, with the records combined by `function(T, T)`, which must be associative
  /// and commutative.
  template <class F> [[nodiscard]] auto reduceAll(F function, detail::SourceLine line = {}) const;
  /// Like `aggregateAll`, with the number of records as the value.
  [[nodiscard]] auto countAll() const;

  /// For a stream of `Pane`s, returns the `Changelog` of each key's and window's latest pane, from
  /// which a retraction deletes it. Its key is a `PaneKey`.
  [[nodiscard]] auto changelog() const;

  /// Calls `function(record)` for each record. It runs as one task unless you set a parallelism.
  template <class F> StreamConsumer forEach(F function, detail::SourceLine line = {}) const;
  /// Writes the records to a connector, or to your own sink, which needs `write(T)`.
  template <class S> StreamConsumer to(S sink, detail::SourceLine line = {}) const;  // NOLINT(performance-unnecessary-value-param)
  /// Writes a line to stdout for each record. It runs as one task unless you set a parallelism.
  StreamConsumer print() const;
  /// Keeps the records in memory. After the job has ended, read them with `get()` on the result.
  [[nodiscard]] Collected<T> collect() const;
  // clang-format on

  /// Declares that this stream never ends, for a source whose type does not show that.
  StreamProducer endless() const {
    port_.node().endless = true;
    return *this;
  }

  /// Declares that the operator just added subtracts retracted panes. Without this, an aggregation,
  /// window or join downstream of retracting panes is refused.
  StreamProducer handlesRetractions() const {
    port_.node().time.handlesRetractions = true;
    return *this;
  }

  // These calls need a keyed stream. They are declared here only to give a clear compile error.
  /// Does not compile: call `groupByKey` first.
  template <class... A>
  auto mapWithState(const A&... /*arguments*/) const {
    failNeedsKey<A...>();
  }
  /// Does not compile: call `groupByKey` first, or use `aggregateAll`.
  template <class... A>
  auto aggregate(const A&... /*arguments*/) const {
    failNeedsKey<A...>();
  }
  /// Does not compile: call `groupByKey` first, or use `reduceAll`.
  template <class... A>
  auto reduce(const A&... /*arguments*/) const {
    failNeedsKey<A...>();
  }
  /// Does not compile: call `groupByKey` first, or use `windowAll`.
  template <class... A>
  auto window(const A&... /*arguments*/) const {
    failNeedsKey<A...>();
  }
  /// Does not compile: call `groupByKey` first.
  template <class... A>
  auto join(const A&... /*arguments*/) const {
    failNeedsKey<A...>();
  }
  /// Does not compile: call `groupByKey` first.
  template <class U, class... A>
  auto process(const A&... /*arguments*/) const {
    failNeedsKey<A...>();
  }
  /// Does not compile: call `groupByKey` first.
  template <class... A>
  auto match(const A&... /*arguments*/) const {
    failNeedsKey<A...>();
  }
  /// Does not compile: call `groupByKey` first.
  template <class... A>
  auto latest(const A&... /*arguments*/) const {
    failNeedsKey<A...>();
  }
  /// Does not compile: call `groupByKey` first.
  template <class... A>
  auto running(const A&... /*arguments*/) const {
    failNeedsKey<A...>();
  }
  /// Does not compile: call `groupByKey` first, or use `countAll`.
  template <class... A>
  auto count() const {
    failNeedsKey<A...>();
  }
  // clang-format on

 private:
  friend detail::Access;

  [[nodiscard]] StreamProducer at(detail::SourceLine line) const {
    return StreamProducer{port_.at(line)};
  }

  template <class... A>
  static constexpr auto failNeedsKey() {
    static_assert(detail::never<T, A...>,
                  "osprey: state needs a key: call groupByKey first, or use windowAll, countAll, "
                  "reduceAll or aggregateAll for the whole stream");
  }

  detail::Port port_;
};

}  // namespace osprey
