// The output of a combiner that can also pass records on as they are.
#pragma once

#include <osprey/detail/core/outlet.hpp>
#include <osprey/detail/dsl/records/heap_bytes.hpp>
#include <variant>

namespace osprey::detail {

/// A key's partial result, or a record of that key which was not combined.
template <class K, class Accumulator, class T>
struct PartialOrRecord {
  K key;
  std::variant<Accumulator, T> content;

  /// The two types may be the same, so these go by index. Each returns null for the other content.
  [[nodiscard]] Accumulator* partial() { return std::get_if<0>(&content); }
  [[nodiscard]] T* record() { return std::get_if<1>(&content); }

  [[nodiscard]] std::size_t heapBytes() const { return heapBytesOf(key) + heapBytesOf(content); }
};

/// Sends `PartialOrRecord`s. Each call moves from the content that it is given.
template <class K, class Accumulator, class T>
class CombinerOutput {
 public:
  explicit CombinerOutput(Outlet& outlet) : outlet_{&outlet} {}

  void sendPartial(const K& key, Accumulator& partial, Timestamp time) {
    send<0>(key, partial, time);
  }
  void sendRecord(const K& key, T& record, Timestamp time) { send<1>(key, record, time); }
  void advance(Timestamp watermark) { outlet_->advance(watermark); }

 private:
  using Part = PartialOrRecord<K, Accumulator, T>;
  using Content = decltype(Part::content);

  /// Constructs the part in its slot. If it were moved there, g++ 12 would warn of unset bytes.
  template <std::size_t Index>
  void send(const K& key, std::variant_alternative_t<Index, Content>& content, Timestamp time) {
    outlet_->stamp(time);
    const Part* part = ::new (outlet_->slot<Part>())
        Part{key, Content{std::in_place_index<Index>, std::move(content)}};
    outlet_->commit(part->heapBytes());
  }

  Outlet* outlet_;
};

}  // namespace osprey::detail
