// The records that built-in operators give.
#pragma once

#include <compare>
#include <osprey/config/fields.hpp>
#include <string>

namespace osprey {

/// The one key of a stream that is aggregated as a whole.
struct Unit {
  auto operator<=>(const Unit&) const = default;
};

/// The result of an aggregation for one key.
template <class K, class V>
struct KeyValue {
  K key;
  V value;
  auto operator<=>(const KeyValue&) const = default;
};

template <class K, class V>
KeyValue(K, V) -> KeyValue<K, V>;

/// A record whose call in `tryMap` or `mapAsync` has failed, with the reason.
template <class T>
struct Failure {
  T record;
  std::string message;
  auto operator<=>(const Failure&) const = default;
};

// `OSPREY_FIELDS` does not take templates, so these two are written out.
template <class K, class V>
constexpr auto ospreyFields(std::type_identity<KeyValue<K, V>> /*type*/) {
  using Self = KeyValue<K, V>;
  return OSPREY_DETAIL_FIELDS(Self, key, value);
}

template <class T>
constexpr auto ospreyFields(std::type_identity<Failure<T>> /*type*/) {
  return OSPREY_DETAIL_FIELDS(Failure<T>, record, message);
}

}  // namespace osprey
