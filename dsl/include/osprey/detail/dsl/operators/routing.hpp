// `merge`, `shuffle`, `broadcast` and `global`. They only route records, and add no operator that
// runs.
#pragma once

#include <osprey/dsl/stream.hpp>

namespace osprey {

template <class T>
template <class... Others>
StreamProducer<T> StreamProducer<T>::merge(const Others&... others) const {
  if constexpr ((std::derived_from<Others, StreamProducer> && ...)) {
    return StreamProducer{port_.merge({&detail::Access::port(others)...})};
  } else {
    static_assert(detail::never<Others...>,
                  "osprey: merge needs streams of the same record type: map them to one type "
                  "first, such as a std::variant");
    return *this;
  }
}

template <class T>
StreamProducer<T> StreamProducer<T>::shuffle() const {
  return StreamProducer{port_.group(detail::Grouping::Shuffle)};
}

template <class T>
StreamProducer<T> StreamProducer<T>::broadcast() const {
  return StreamProducer{port_.group(detail::Grouping::Broadcast)};
}

template <class T>
template <class F>
StreamProducer<T> StreamProducer<T>::readyAfter(F isReady) const {
  if constexpr (std::is_copy_constructible_v<F> && std::is_invocable_v<F&, const T&>) {
    return StreamProducer{port_.asRules("readyAfter")
                              .readyAfter([test = std::move(isReady)](const void* rule) mutable {
                                return static_cast<bool>(
                                    std::invoke(test, *static_cast<const T*>(rule)));
                              })};
  } else {
    static_assert(detail::never<F>,
                  "osprey: readyAfter needs a member pointer, or a callable that can be copied and "
                  "takes the control stream's record T: bool(const T&)");
    return *this;
  }
}

template <class T>
StreamProducer<T> StreamProducer<T>::inTimeOrder() const {
  return StreamProducer{port_.asRules("inTimeOrder").inTimeOrder({})};
}

template <class T>
StreamProducer<T> StreamProducer<T>::global() const {
  return StreamProducer{port_.group(detail::Grouping::Global)};
}

}  // namespace osprey
