// Decides when a combiner is full.
#pragma once

#include <algorithm>
#include <osprey/detail/dsl/records/heap_bytes.hpp>

namespace osprey::detail {

// A combiner that holds this much sends its partial results, so that its memory is bounded.
inline constexpr std::size_t maxCombinedKeys = 1U << 18U;
inline constexpr std::size_t maxCombinedHeapBytes = 32U << 20U;

class CombinerLimit {
 public:
  /// Call it after each batch of `records` records. The combiner holds `keys` keys, whose size is
  /// estimated from a few entries of `table`. That may be null.
  template <class Table>
  bool isReached([[maybe_unused]] std::size_t records, std::size_t keys,
                 [[maybe_unused]] const Table* table) {
    if constexpr (MayOwnHeap<decltype(Table::Entry::value)>) {
      // Measuring an accumulator takes as long as it is large, so it is done seldom.
      constexpr std::size_t recordsBetweenMeasures = 1U << 15U;
      unmeasured_ += records;
      if (unmeasured_ >= recordsBetweenMeasures && table != nullptr && !table->empty()) {
        unmeasured_ = 0;
        if (keys * meanHeapBytes(*table) >= maxCombinedHeapBytes) return true;
      }
    }
    return keys >= maxCombinedKeys;
  }

 private:
  static std::size_t meanHeapBytes(const auto& table) {
    const std::size_t samples = std::min<std::size_t>(table.size(), 16);
    std::size_t bytes = 0;
    for (std::size_t sample = 0; sample < samples; ++sample)
      bytes += heapBytesOf(table.begin()[((2 * sample) + 1) * table.size() / (2 * samples)].value);
    return bytes / samples;
  }

  std::size_t unmeasured_ = 0;
};

}  // namespace osprey::detail
