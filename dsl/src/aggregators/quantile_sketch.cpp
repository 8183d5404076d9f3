#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <osprey/config/error.hpp>
#include <osprey/detail/dsl/aggregators/sketches.hpp>

namespace osprey::detail {
namespace {

using Bucket = std::pair<std::int32_t, std::int64_t>;

constexpr unsigned droppedBits = 52 - 6;
constexpr std::int32_t infinityBucket = 0x7ff << 6U;
constexpr std::int32_t nanBucket = infinityBucket + 1;  // NaN ranks above every number

/// The bits of a positive double rise with its value.
std::int32_t bucketOf(double value) {
  if (std::isnan(value)) return nanBucket;
  const auto bits = std::bit_cast<std::uint64_t>(std::abs(value));
  auto bucket = static_cast<std::int32_t>(((bits >> (droppedBits - 1)) + 1) >> 1U);
  if (std::isfinite(value)) bucket = std::min(bucket, infinityBucket - 1);
  return value < 0 ? -bucket : bucket;
}

double valueOfBucket(std::int32_t bucket) {
  const auto size =
      std::bit_cast<double>(static_cast<std::uint64_t>(std::abs(bucket)) << droppedBits);
  return bucket == nanBucket ? std::numeric_limits<double>::quiet_NaN() : bucket < 0 ? -size : size;
}

void addToBucket(std::vector<Bucket>& buckets, Bucket added) {
  const auto place = std::ranges::lower_bound(buckets, added.first, {}, &Bucket::first);
  if (place == buckets.end() || place->first != added.first) {
    if (added.second > 0) buckets.insert(place, added);
  } else if (place->second += added.second; place->second == 0) {
    buckets.erase(place);
  }
}

}  // namespace

void QuantileSketch::addTimes(double value, int sign) {
  addToBucket(buckets, {bucketOf(value), sign});
}

void QuantileSketch::merge(const QuantileSketch& other) {
  for (const Bucket& bucket : other.buckets) addToBucket(buckets, bucket);
}

std::vector<double> QuantileSketch::at(std::span<const double> fractions) const {
  std::vector<std::int64_t> upTo;
  upTo.reserve(buckets.size());
  for (const auto& [bucket, count] : buckets)
    upTo.push_back(count + (upTo.empty() ? 0 : upTo.back()));
  std::vector<double> values(fractions.size(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t index = 0; index < fractions.size() && !upTo.empty(); ++index) {
    // Dividing, unlike multiplying, takes 7 of 100 to be exactly 0.07.
    const auto fractionOf = [&](std::int64_t count) {
      return static_cast<double>(count) / static_cast<double>(upTo.back());
    };
    const auto found = std::ranges::lower_bound(upTo, fractions[index], {}, fractionOf);
    values[index] = valueOfBucket(buckets[found - upTo.begin()].first);
  }
  return values;
}

void checkFractions(std::span<const double> fractions) {
  if (fractions.empty()) throw UsageError{"quantiles needs at least one fraction, such as 0.5"};
  for (const double fraction : fractions) {
    if (fraction >= 0 && fraction <= 1) continue;
    throw UsageError{
        fmt::format("a quantile must be from 0 to 1, such as 0.99, and not {}", fraction)};
  }
}

}  // namespace osprey::detail
