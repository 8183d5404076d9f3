// `filter` and `peek`: the steps that look at a record and leave it as it is.
#pragma once

#include <osprey/detail/dsl/operators/row_step.hpp>

namespace osprey {

template <class T>
template <class F>
StreamProducer<T> StreamProducer<T>::filter(F predicate, detail::SourceLine line) const {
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
    return detail::markIfStateless<F>(detail::addRowStep<T, detail::RowStep::Selects>(
        at(line), "FilterProducer",
        [keep = std::move(predicate)](T& record, T* slot, bool isShared) mutable {
          const bool kept(std::invoke(keep, std::as_const(record)));
          return detail::selectIf(kept, slot, record, isShared);
        }));
  }
}

template <class T>
template <class F>
StreamProducer<T> StreamProducer<T>::peek(F function, detail::SourceLine line) const {
  if constexpr (!std::is_invocable_v<F&, const T&>) {
    static_assert(detail::never<F>,
                  "osprey: peek needs a callable that takes the stream's record T: void(const T&)");
    return *this;
  } else {
    return detail::addRowStep<T>(at(line), "PeekProducer",
                                 [look = std::move(function)](T& record, T* slot) mutable {
                                   std::invoke(look, std::as_const(record));
                                   return detail::makeAt(slot, std::move(record));
                                 });
  }
}

}  // namespace osprey
