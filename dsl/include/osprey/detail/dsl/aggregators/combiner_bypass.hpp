// Decides when a combiner is full, and when it is bypassed because it does not reduce the number of
// records.
#pragma once

#include <algorithm>
#include <cstdint>
#include <osprey/detail/dsl/records/heap_bytes.hpp>
#include <utility>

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

/// If keys seldom repeat, combining before the shuffle only does the work twice. The combiner then
/// passes records on one by one for a while, and tries to combine again later.
class CombinerBypass {
 public:
  /// Call this once for each batch. Returns false while the combiner is bypassed.
  bool shouldCombine(std::size_t records) {
    if (recordsToBypass_ == 0) {
      records_ += records;
      return true;
    }
    recordsToBypass_ -= std::min<std::uint64_t>(recordsToBypass_, records);
    return false;
  }

  /// Call this when a record starts a new partial result.
  void countPartial() { ++partials_; }

  /// Call this after sending partial results, since only then are they complete. Returns true if a
  /// bypass starts.
  bool evaluate() {
    constexpr std::uint64_t minSample = maxCombinedKeys / 4;
    constexpr std::uint64_t bypassFactor = 16;
    if (partials_ < minSample) return false;
    const bool isWorthwhile = 2 * records_ >= 3 * std::exchange(partials_, 0);
    recordsToBypass_ = isWorthwhile ? 0 : bypassFactor * records_;
    records_ = 0;
    return !isWorthwhile;
  }

 private:
  std::uint64_t records_ = 0;
  std::uint64_t partials_ = 0;
  std::uint64_t recordsToBypass_ = 0;
};

}  // namespace osprey::detail
