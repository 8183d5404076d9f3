// `ofType`: the records of one kind, from a stream of variants.
#pragma once

#include <osprey/detail/dsl/operators/row_step.hpp>
#include <variant>

namespace osprey {
namespace detail {

template <class U, class T>
inline constexpr bool isAlternative = false;

template <class U, class... Alternatives>
inline constexpr bool isAlternative<U, std::variant<Alternatives...>> =
    (int{std::same_as<U, Alternatives>} + ...) == 1;

}  // namespace detail

template <class T>
template <class U>
auto StreamProducer<T>::ofType() const {
  if constexpr (!detail::isAlternative<U, T>) {
    static_assert(detail::never<U>,
                  "osprey: ofType<U> needs a stream of std::variant that has U once among its "
                  "alternatives");
  } else {
    const auto pick = [](T& record, U* slot, bool isShared) {
      U* const held = std::get_if<U>(&record);
      return held != nullptr ? detail::selectIf(true, slot, *held, isShared)
                             : detail::Outlet::FillResult{.kept = false};
    };
    return detail::markIfStateless<decltype(pick)>(
        detail::addRowStep<U, detail::RowStep::Selects>(*this, "OfTypeProducer", pick));
  }
}

}  // namespace osprey
