// `to` and `forEach`: end a stream in a sink.
#pragma once

#include <osprey/dsl/callables.hpp>
#include <osprey/dsl/operators/part.hpp>
#include <osprey/dsl/stream.hpp>

namespace osprey {
namespace detail {

template <class T, class S>
class SinkOperator final : public PartOperator<S> {
 public:
  using PartOperator<S>::PartOperator;
  static_assert(
      requires(S& sink) { sink.prepare(); } || !requires { &S::commit; },
      "osprey: a sink with commit(value) needs prepare(), which gives the value");

  void process(Batch& batch, std::size_t /*input*/) override {
    forEachRecord<T>(batch, this->wiring, [this](T& record, std::size_t) {
      this->part.write(std::move(record));
      written_ = true;
    });
  }

  void flush() override {
    if constexpr (requires { this->part.flush(); }) {
      if (std::exchange(written_, false)) this->part.flush();
    }
  }

  void finish() override {
    flush();
    if constexpr (requires { this->part.finish(); }) this->part.finish();
    if constexpr (requires { this->part.prepare(); }) {
      auto prepared = this->part.prepare();
      this->part.commit(std::move(prepared));
    }
  }

 private:
  bool written_ = false;  // since the last flush
};

template <class T, class S>
Port addSink(const Port& input, std::string_view kind, S sink) {
  return addPart<SinkOperator<T, S>>(input, Node::Role::Sink, kind, std::move(sink));
}

/// For the sinks that are one task unless told otherwise.
template <class T, class S>
Port addLoneSink(const Port& input, std::string_view kind, S sink) {
  Port port = addSink<T>(input, kind, std::move(sink));
  port.node().width = Node::Width::One;
  return port;
}

template <class T, class F>
class FunctionSink {
 public:
  explicit FunctionSink(F function) : function_(std::move(function)) {}
  void write(T&& record) { consume(function_, record); }  // NOLINT(*-not-moved): `consume` moves

 private:
  F function_;
};

}  // namespace detail

template <class T>
template <class S>
StreamConsumer StreamProducer<T>::to(S sink) const {
  if constexpr (!detail::checkMovable<S>()) {
    return StreamConsumer{port_};
  } else if constexpr (requires { sink.template sink<T>(); }) {
    return to(sink.template sink<T>());
  } else if constexpr (Sink<S, T>) {
    return StreamConsumer{detail::addSink<T>(port_, "SinkProducer", std::move(sink))};
  } else {
    static_assert(
        detail::never<S>,
        "osprey: to needs a sink, with write(T), where T is the stream's record, taken as "
        "T, T&& or const T&; forEach takes a callable");
    return StreamConsumer{port_};
  }
}

template <class T>
template <class F>
StreamConsumer StreamProducer<T>::forEach(F function) const {
  if constexpr (detail::Consumer<F, T>) {
    return StreamConsumer{detail::addLoneSink<T>(port_, "ForeachProducer",
                                                 detail::FunctionSink<T, F>{std::move(function)})};
  } else {
    static_assert(detail::never<F>,
                  "osprey: forEach needs a callable that takes the stream's record T: void(T), "
                  "void(T&&) or void(const T&)");
    return StreamConsumer{port_};
  }
}

}  // namespace osprey
