#include "aligner.hpp"

#include <algorithm>

namespace osprey::detail {

std::uint64_t Aligner::lead(std::optional<Timestamp> watermark, std::uint64_t records) {
  if (others_.empty()) return 0;
  shown_.store(watermark.value_or(Timestamp::max()), std::memory_order_relaxed);
  if (!watermark) return 0;
  if (ahead_.empty() || ahead_.back().watermark < *watermark)
    ahead_.push_back({*watermark, records});
  Timestamp slowest = Timestamp::max();
  for (const Aligner* other : others_) slowest = std::min(slowest, other->shown_.load());
  while (!ahead_.empty() && ahead_.front().watermark <= slowest) ahead_.pop_front();
  return ahead_.empty() ? 0 : records - ahead_.front().records;
}

}  // namespace osprey::detail
