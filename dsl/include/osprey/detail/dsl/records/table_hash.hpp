// The hash of a key in a task's in-memory tables. It is never saved or sent, so it only has to be
// fast, and not stable.
#pragma once

#include <cstring>
#include <osprey/detail/dsl/records/compare.hpp>
#include <osprey/detail/dsl/records/hash.hpp>

namespace osprey::detail {

/// Each bit of the result depends on all the bits of the arguments.
constexpr std::uint64_t mixHash(std::uint64_t hash, std::uint64_t word) {
  __extension__ using Product = unsigned __int128;
  const Product product = Product{hash ^ word} * 0x9E3779B97F4A7C15U;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

/// Mixes a string into `hash`. Most keys are short and of varying length, and a mispredicted branch
/// on the length costs more than the hash, so lengths share a few paths.
[[gnu::always_inline]] inline std::uint64_t mixText(std::uint64_t hash, const std::string& text) {
  const std::size_t size = text.size() + 1;  // with its terminator
  if (size > 16) return mixHash(hash, hashBytes(text));
  const auto at = [&](std::size_t offset) -> std::uint64_t {
    std::uint32_t word = 0;
    std::memcpy(&word, text.c_str() + offset, sizeof word);
    return word;
  };
  if (size < 4) {
    return mixHash(hash, (size << 16U) | (static_cast<std::uint8_t>(text[0]) << 8U) |
                             static_cast<std::uint8_t>(text[size / 3]));
  }
  // Reads four 32-bit words, which overlap as needed to cover exactly the text.
  const std::size_t inset = size / 8 * 4;
  return mixHash(mixHash(hash + size, (at(0) << 32U) | at(inset)),
                 (at(size - 4) << 32U) | at(size - 4 - inset));
}

/// Two values that are the same key have the same hash.
template <class T>
std::uint64_t tableHash(const T& value, std::uint64_t hash = 0) {
  constexpr Shape shape = shapeOf<T>;
  if constexpr (isKeyByItsBytes<T>) {
    std::uint64_t word = 0;
    static_assert(sizeof value <= sizeof word && std::has_unique_object_representations_v<T>);
    std::memcpy(&word, &value, sizeof value);
    return mixHash(hash, word);
  } else if constexpr (HasCodec<T> || Unordered<T> || shape == Shape::Variant) {
    thread_local const StableHash<T> stable;
    return mixHash(hash, stable(value));
  } else if constexpr (std::floating_point<T>) {
    return mixHash(hash, std::bit_cast<std::uint64_t>(canonical(static_cast<double>(value))));
  } else if constexpr (shape == Shape::Number || shape == Shape::Enum) {
    if constexpr (sizeof(T) > sizeof hash) {
      return tableHash(std::bit_cast<std::array<std::uint64_t, 2>>(value), hash);
    } else {
      return mixHash(hash, static_cast<std::uint64_t>(value));
    }
  } else if constexpr (shape == Shape::Text) {
    return mixText(hash, value);
  } else if constexpr (shape == Shape::Duration) {
    return tableHash(value.count(), hash);
  } else if constexpr (shape == Shape::TimePoint) {
    return tableHash(value.time_since_epoch(), hash);
  } else if constexpr (shape == Shape::Optional) {
    return value ? tableHash(*value, hash + 1) : mixHash(hash, 0);
  } else if constexpr (shape == Shape::Product) {
    std::apply([&](const auto&... members) { ((hash = tableHash(members, hash)), ...); },
               membersOf(value));
    return hash;
  } else {
    using Element = std::ranges::range_value_t<T>;
    for (const Element& element : value) hash = tableHash(element, hash + 1);
    return hash;
  }
}

template <class K>
struct TableHash {
  std::uint64_t operator()(const K& key) const { return tableHash(key); }
};

/// A key with its hash, so that it is hashed once for all tables. A scalar key is copied. Any other
/// key is referred to, and must outlive this.
template <class K>
class Hashed {
  static constexpr bool copies = std::is_scalar_v<K>;

 public:
  Hashed() = default;
  Hashed(const K& key) : hash_{tableHash(key)} {  // NOLINT(google-explicit-constructor)
    if constexpr (copies) {
      key_ = key;
    } else {
      key_ = std::addressof(key);
    }
  }

  const K& operator*() const {
    if constexpr (copies) {
      return key_;
    } else {
      return *key_;
    }
  }
  [[nodiscard]] std::uint64_t hash() const { return hash_; }

 private:
  std::conditional_t<copies, K, const K*> key_{};
  std::uint64_t hash_ = 0;
};

}  // namespace osprey::detail
