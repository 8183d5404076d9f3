// A hash table of keys, in which two keys are one if Osprey says so.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <osprey/dsl/records/compare.hpp>
#include <osprey/dsl/records/hash.hpp>

namespace osprey::detail {

template <class K, class V>
using KeyTable = boost::unordered_flat_map<K, V, TableHash<K>, SameKey<K>>;

/// The key's value, which comes from `create()` if the key is new.
template <class K, class V, class Create>
V& valueAt(KeyTable<K, V>& table, const K& key, Create create) {
  auto entry = table.find(key);
  if (entry == table.end()) entry = table.try_emplace(key, create()).first;
  return entry->second;
}

}  // namespace osprey::detail
