// Estimates the memory that a record owns, so that batches and queues are bounded in bytes.
#pragma once

#include <osprey/detail/dsl/records/shape.hpp>

namespace osprey::detail {

template <class T>
concept HasHeapBytes = requires(const T& value) {
  { value.heapBytes() } -> std::convertible_to<std::size_t>;
};

template <class T>
concept MayOwnHeap = HasHeapBytes<T> || !std::is_trivially_destructible_v<T>;

/// About what a node of a set, map or list takes beside its element, with the allocator's header.
inline constexpr std::size_t nodeBytes = 40;
/// What even an empty `std::deque` allocates.
inline constexpr std::size_t dequeBytes = 576;

template <class T>
std::size_t heapBytesOf(const T& value);

/// A test for `findWithin` that finds a type whose memory `heapBytesOf` cannot see.
template <class T>
struct HidesHeap {
  static constexpr Verdict verdict = HasHeapBytes<T> || !MayOwnHeap<T> ? Verdict::Clear
                                     : shapeOf<T> > Shape::Owner       ? Verdict::Found
                                                                       : Verdict::SearchParts;
};

template <class Range>
std::size_t heapBytesOfElements(const Range& range) {
  std::size_t total = 0;
  if constexpr (MayOwnHeap<std::ranges::range_value_t<Range>>) {
    for (const auto& element : range) total += heapBytesOf(element);
  }
  return total;
}

template <class T>
std::size_t heapBytesOfMembers(const T& product) {
  const auto sum = [](const auto&... members) {
    return (std::size_t{} + ... + heapBytesOf(members));
  };
  if constexpr (TupleLike<T> || HasFields<T>) {
    return std::apply(sum, membersOf(product));
  } else {
    // Unlike `membersOf`, this compiles for a struct with a bit-field, which is never read here.
    return std::apply(sum, tiePlain(product));
  }
}

template <class T>
std::size_t heapBytesOf(const T& value) {
  if constexpr (HasHeapBytes<T>) {
    return value.heapBytes();
  } else if constexpr (!MayOwnHeap<T>) {
    return 0;
  } else if constexpr (shapeOf<T> == Shape::Text) {
    return value.capacity() < sizeof(T) ? 0 : value.capacity();
  } else if constexpr (shapeOf<T> == Shape::Optional) {
    return value ? heapBytesOf(*value) : 0;
  } else if constexpr (shapeOf<T> == Shape::Variant) {
    return std::visit([](const auto& held) { return heapBytesOf(held); }, value);
  } else if constexpr (shapeOf<T> == Shape::Product) {
    return heapBytesOfMembers(value);
  } else if constexpr (shapeOf<T> == Shape::Array) {
    return heapBytesOfElements(value);
  } else if constexpr (shapeOf<T> == Shape::Container) {
    constexpr std::size_t element = sizeof(typename T::value_type);
    if constexpr (requires { value.capacity(); }) {
      return (value.capacity() * element) + heapBytesOfElements(value);
    } else if constexpr (requires { requires std::ranges::random_access_range<T>; }) {
      return dequeBytes + (value.size() * element) + heapBytesOfElements(value);
    } else {
      return (std::ranges::distance(value) * (nodeBytes + element)) + heapBytesOfElements(value);
    }
  } else if constexpr (shapeOf<T> == Shape::Owner) {
    // Shared data outlives the record, so it does not count. Skipping it also avoids endless
    // recursion in a cycle.
    if constexpr (requires { value.use_count(); }) {
      if (value.use_count() > 1) return 0;
    }
    return value ? sizeof(*value) + heapBytesOf(*value) : 0;
  } else {
    return 0;
  }
}

}  // namespace osprey::detail
