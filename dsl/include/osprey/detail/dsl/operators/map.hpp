// `map`: one record out for each record in.
#pragma once

#include <osprey/detail/dsl/operators/row_step.hpp>

namespace osprey {

template <class T>
template <class F>
auto StreamProducer<T>::map(F function, detail::SourceLine line) const {
  if constexpr (!detail::Consumer<F, T>) {
    static_assert(detail::never<F>,
                  "osprey: map needs a callable that takes the stream's record T: U(T), U(T&&) or "
                  "U(const T&)");
  } else if constexpr (std::is_void_v<detail::Consumed<F, T>>) {
    static_assert(detail::never<F>,
                  "osprey: map needs a callable that returns the new record, but this one returns "
                  "nothing: use forEach or peek for a side effect");
  } else if constexpr (detail::checkRecord<detail::Consumed<F, T>>()) {
    using U = detail::Consumed<F, T>;
    return detail::markIfStateless<F>(detail::addRowStep<U, detail::RowStep::Maps>(
        at(line), "MapProducer", [map = std::move(function)](T& record, U* slot) mutable {
          return detail::makeAt(slot, detail::consume(map, record));
        }));
  }
}

}  // namespace osprey
