// `filter` and `peek`: the steps that look at a record and leave it as it is.
#pragma once

#include <osprey/dsl/operators/transform.hpp>

namespace osprey {

template <class T>
template <class F>
StreamProducer<T> StreamProducer<T>::filter(F predicate) const {
  if constexpr (!std::is_invocable_v<F&, const T&>) {
    static_assert(detail::never<F>,
                  "osprey: filter needs a callable that takes the stream's record T: "
                  "bool(const T&)");
    return *this;
  } else if constexpr (!std::is_constructible_v<bool, std::invoke_result_t<F&, const T&>>) {
    static_assert(detail::never<F>,
                  "osprey: filter needs a callable that returns whether to keep the record: "
                  "bool(const T&)");
    return *this;
  } else {
    return detail::addStep<T>(*this, "FilterProducer",
                              [keep = std::move(predicate)](T& record, Collector<T>& out) mutable {
                                const bool kept(std::invoke(keep, std::as_const(record)));
                                detail::emitIf(detail::Access::outlet(out), kept, record);
                              });
  }
}

template <class T>
template <class F>
StreamProducer<T> StreamProducer<T>::peek(F function) const {
  if constexpr (!std::is_invocable_v<F&, const T&>) {
    static_assert(detail::never<F>,
                  "osprey: peek needs a callable that takes the stream's record T: void(const T&)");
    return *this;
  } else {
    return detail::addStep<T>(*this, "PeekProducer",
                              [look = std::move(function)](T& record, Collector<T>& out) mutable {
                                std::invoke(look, std::as_const(record));
                                out.push(std::move(record));
                              });
  }
}

}  // namespace osprey
