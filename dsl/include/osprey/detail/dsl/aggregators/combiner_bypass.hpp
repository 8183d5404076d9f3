// Decides when a combiner is bypassed, because it does not reduce the number of records.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace osprey::detail {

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
    constexpr std::uint64_t minSample = 1U << 16U;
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
