// A total order on encodable values. Two values compare equal exactly when they are the same key.
#pragma once

#include <compare>
#include <cstring>
#include <osprey/detail/dsl/records/codec.hpp>

namespace osprey::detail {

/// Set for a small type with a `Codec`, whose values are the same key exactly when their bytes in
/// memory are equal. Tables then need not encode it.
template <class T>
inline constexpr bool isKeyByItsBytes = false;

template <class T>
std::weak_ordering compare(const T& left, const T& right);

template <class Members, std::size_t... I>
std::weak_ordering compareMembers(const Members& left, const Members& right,
                                  std::index_sequence<I...> /*members*/) {
  std::weak_ordering order = std::weak_ordering::equivalent;
  (void)(std::is_eq(order = compare(std::get<I>(left), std::get<I>(right))) && ...);
  return order;
}

template <class T>
std::weak_ordering compare(const T& left, const T& right) {
  constexpr Shape shape = shapeOf<T>;
  if constexpr (HasCodec<T> || Unordered<T>) {
    if constexpr (isKeyByItsBytes<T>) {
      if (left == right) return std::weak_ordering::equivalent;
    }
    return canonicalBytes(left) <=> canonicalBytes(right);
  } else if constexpr (std::floating_point<T>) {
    if (left < right) return std::weak_ordering::less;
    if (left > right) return std::weak_ordering::greater;
    // NaN comes last, as in SQL. The built-in saves every program the time to compile <cmath>.
    return (__builtin_isnan(left) != 0) <=> (__builtin_isnan(right) != 0);
  } else if constexpr (shape == Shape::Duration) {
    return compare(left.count(), right.count());
  } else if constexpr (shape == Shape::TimePoint) {
    return compare(left.time_since_epoch(), right.time_since_epoch());
  } else if constexpr (shape == Shape::Optional) {
    return left && right ? compare(*left, *right) : left.has_value() <=> right.has_value();
  } else if constexpr (shape == Shape::Variant) {
    if (left.index() != right.index()) return left.index() <=> right.index();
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      std::weak_ordering order = std::weak_ordering::equivalent;
      ((order = left.index() == I ? compare(std::get<I>(left), std::get<I>(right)) : order), ...);
      return order;
    }(std::make_index_sequence<std::variant_size_v<T>>{});
  } else if constexpr (shape == Shape::Product) {
    constexpr std::size_t count = std::tuple_size_v<std::decay_t<decltype(membersOf(left))>>;
    return compareMembers(membersOf(left), membersOf(right), std::make_index_sequence<count>{});
  } else if constexpr (shape == Shape::Array || shape == Shape::Container) {
    using Element = std::ranges::range_value_t<T>;
    return std::lexicographical_compare_three_way(
        std::begin(left), std::end(left), std::begin(right), std::end(right),
        [](const Element& one, const Element& other) { return compare(one, other); });
  } else if constexpr (shape == Shape::Enum) {
    return compare(static_cast<std::underlying_type_t<T>>(left),
                   static_cast<std::underlying_type_t<T>>(right));
  } else {
    return left <=> right;
  }
}

/// Most keys are short, and for those a call to `memcmp` costs more than the comparison.
[[gnu::always_inline]] inline bool sameText(const std::string& left, const std::string& right) {
  if (left.size() != right.size()) return false;
  const std::size_t size = left.size() + 1;  // with its terminator
  if (size < 4 || size > 16) return left == right;
  const auto differs = [&](std::size_t offset) {
    std::array<std::uint32_t, 2> words{};
    std::memcpy(words.data(), left.c_str() + offset, sizeof words[0]);
    std::memcpy(&words[1], right.c_str() + offset, sizeof words[1]);
    return words[0] ^ words[1];
  };
  // Four words overlap as needed to cover exactly the text.
  const std::size_t inset = size / 8 * 4;
  return (differs(0) | differs(inset) | differs(size - 4) | differs(size - 4 - inset)) == 0;
}

template <class K>
struct SameKey {
  bool operator()(const K& left, const K& right) const {
    if constexpr (std::same_as<K, std::string>) {
      return sameText(left, right);
    } else if constexpr (std::integral<K>) {
      return left == right;
    } else {
      return std::is_eq(compare(left, right));
    }
  }
};

}  // namespace osprey::detail
