// The handle of a stream whose records are grouped by a key.
#pragma once

#include <osprey/dsl/stream.hpp>

namespace osprey {

/// All the records of one key go to one task, in the order in which each sender gave them.
template <class K, class T>
class KeyedStreamProducer : public StreamProducer<T> {
  using Unkeyed = StreamProducer<T>;

 public:
  using key_type = K;

  explicit KeyedStreamProducer(const detail::Port& port) : Unkeyed{port} {}

  // clang-format off
  template <class State, class F> [[nodiscard]] auto mapWithState(State initial, F function) const;
  template <class... A> [[nodiscard]] auto aggregate(A... aggregators) const;
  template <class F> [[nodiscard]] auto reduce(F function) const;
  [[nodiscard]] auto count() const;
  // clang-format on

  // These change no record, so the stream stays keyed.
  template <class F>
  [[nodiscard]] KeyedStreamProducer filter(F predicate) const {
    return keyed(Unkeyed::filter(std::move(predicate)));
  }

  template <class F>
  [[nodiscard]] KeyedStreamProducer peek(F function) const {
    return keyed(Unkeyed::peek(std::move(function)));
  }

  KeyedStreamProducer name(std::string_view text) const { return keyed(Unkeyed::name(text)); }
  KeyedStreamProducer parallelism(std::int64_t tasks) const {
    return keyed(Unkeyed::parallelism(tasks));
  }
  KeyedStreamProducer endless() const { return keyed(Unkeyed::endless()); }

 private:
  [[nodiscard]] KeyedStreamProducer keyed(const Unkeyed& stream) const {
    return KeyedStreamProducer{detail::Access::port(stream).keyedAs(detail::Access::port(*this))};
  }
};

}  // namespace osprey
