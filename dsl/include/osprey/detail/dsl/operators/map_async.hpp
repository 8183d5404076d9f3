// `mapAsync`: a `map` whose calls end later, on any thread.
#pragma once

#include <osprey/detail/dsl/async/call_queue.hpp>
#include <osprey/detail/dsl/operators/factory.hpp>
#include <osprey/detail/dsl/state/tables.hpp>
#include <osprey/dsl/collector.hpp>
#include <osprey/dsl/results.hpp>

namespace osprey {

/// The results of `mapAsync` on a stream of `T`.
template <class U, class T>
class AsyncStream : public StreamProducer<U> {
 public:
  using StreamProducer<U>::StreamProducer;

  /// Returns the stream of the calls that failed or timed out. Once it is read, those no longer
  /// fail the job.
  [[nodiscard]] StreamProducer<Failure<T>> failures() const {
    return StreamProducer<Failure<T>>{detail::Access::port(*this).output(1)};
  }
  /// As `StreamProducer::name`, but `failures` can follow it.
  AsyncStream name(std::string_view text) const {
    StreamProducer<U>::name(text);
    return *this;
  }
  /// As `StreamProducer::parallelism`, but `failures` can follow it.
  AsyncStream parallelism(std::int64_t tasks) const {
    StreamProducer<U>::parallelism(tasks);
    return *this;
  }
};

namespace detail {

/// A `CallQueue` whose calls are made for records of type `T`, which it saves.
template <class T>
class TypedCallQueue : public CallQueue {
 public:
  static void declare(const auto& /*arguments*/, const Inputs& /*inputs*/, StateSpec& spec) {
    callTable.declare(spec);
  }

  void save(TaskState& state) const override {
    const auto put = callTable.saver(state);
    forEachToSave([&](const Call& call) {
      put(call.time, call.watermark, call.split, *static_cast<const T*>(call.record.get()));
    });
  }

  void restore(const TaskState& state) override {
    callTable.restore(
        state, [this](Timestamp time, Timestamp watermark, SplitId split, T&& record) {
          enqueueRestored(withRecord({nullptr, time, watermark, split}, std::move(record)));
        });
  }

 protected:
  using CallQueue::CallQueue;

  /// Makes a call for each record.
  void enqueueAll(Batch& batch) {
    forEachRow(batch, [&](std::size_t row, Call call) {
      enqueue(withRecord(std::move(call), std::move(batch.records<T>()[row])));
    });
  }

  static Call withRecord(Call call, T&& record) {
    call.bytes = sizeof(T) + heapBytesOf(record);
    call.record = std::make_shared<T>(std::move(record));
    return call;
  }

 private:
  static constexpr PlainTable<Timestamp, Timestamp, SplitId, T> callTable{"calls", Scope::AnyTask};
};

template <class F>
struct AsyncArguments {
  F function;
  Async options;
};

template <class F, class T, class U>
concept StartsWithConstRecord = (!std::is_class_v<F> || requires { &F::operator(); }) &&
                                std::is_invocable_v<F&, const T&, Completion<U>>;

template <class T, class U, class F>
class MapAsyncOperator final : public TypedCallQueue<T> {
 public:
  MapAsyncOperator(const Wiring& connections, AsyncArguments<F>&& arguments)
      : TypedCallQueue<T>{connections, arguments.options,
                          "To go on after a failure, read the step's failures()"},
        function_(std::move(arguments.function)) {}

  void process(Batch& batch, std::size_t /*input*/) override { this->enqueueAll(batch); }

 private:
  void start(const void* record, std::shared_ptr<CallHandle> handle) override {
    const T& kept = *static_cast<const T*>(record);
    if constexpr (StartsWithConstRecord<F, T, U>) {
      std::invoke(function_, kept, Completion<U>{std::move(handle)});
    } else {
      std::invoke(function_, T(kept), Completion<U>{std::move(handle)});
    }
  }

  void emitValue(Outlet& outlet, void* /*record*/, void* value) override {
    detail::emit<U>(outlet, std::move(*static_cast<U*>(value)));
  }

  void emitFailure(Outlet& outlet, void* record, std::string message) override {
    detail::emit<Failure<T>>(outlet,
                             Failure<T>{std::move(*static_cast<T*>(record)), std::move(message)});
  }

  F function_;
};

}  // namespace detail

template <class T>
template <class U, class F>
auto StreamProducer<T>::mapAsync(F function, Async options, detail::SourceLine line) const {
  if constexpr (!std::is_invocable_v<F&, T, Completion<U>>) {
    static_assert(detail::never<F>,
                  "osprey: mapAsync<U> needs a callable that takes the stream's record T and a "
                  "Completion<U>: void(T, Completion<U>) or void(const T&, Completion<U>)");
  } else if constexpr (!detail::isCopyable<T> && !detail::StartsWithConstRecord<F, T, U>) {
    static_assert(detail::never<F>,
                  "osprey: mapAsync keeps each record until its call has ended, so a record that "
                  "cannot be copied must be taken as const T&");
  } else if constexpr (detail::checkRecord<U>()) {
    const detail::Port port = detail::addOperator<detail::MapAsyncOperator<T, U, F>, U, Failure<T>>(
        port_.at(line), detail::Node::Role::Step, "MapAsyncProducer",
        detail::AsyncArguments<F>{std::move(function), options});
    detail::CallQueue::describe(port.node(), options);
    return AsyncStream<U, T>{port};
  }
}

}  // namespace osprey
