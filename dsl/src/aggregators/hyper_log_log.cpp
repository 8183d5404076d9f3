// The estimate is that of Ertl's "New cardinality estimation algorithms for HyperLogLog sketches",
// which has no bias at small counts, and so needs no table of corrections.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <osprey/detail/dsl/aggregators/sketches.hpp>
#include <utility>

namespace osprey::detail {
namespace {

constexpr unsigned indexBits = 14;
constexpr std::size_t registerCount = std::size_t{1} << indexBits;
constexpr std::size_t highestRank = 64 - indexBits + 1;
constexpr std::size_t mostHashes = 1024;

/// Moves the hashes into registers, unless that has been done.
void useRegisters(HyperLogLog& sketch) {
  sketch.registers.resize(registerCount);
  for (const std::uint64_t hash : std::exchange(sketch.hashes, {})) sketch.add(hash);
}

/// What the registers that are still zero weigh, if they are this fraction of all.
double weightOfZeros(double fraction) {
  double sum = fraction;
  for (double factor = 1, before = -1; sum != before; factor *= 2) {
    fraction *= fraction;
    before = std::exchange(sum, sum + (fraction * factor));
  }
  return sum;
}

}  // namespace

void HyperLogLog::add(std::uint64_t hash) {
  if (!registers.empty()) {
    std::uint8_t& held = registers[hash % registerCount];
    const auto rank = static_cast<std::uint8_t>(std::countl_zero(hash | (registerCount - 1)) + 1);
    held = std::max(held, rank);
    return;
  }
  const auto place = std::ranges::lower_bound(hashes, hash);
  if (place == hashes.end() || *place != hash) hashes.insert(place, hash);
  if (hashes.size() > mostHashes) useRegisters(*this);
}

void HyperLogLog::merge(const HyperLogLog& other) {
  for (const std::uint64_t hash : other.hashes) add(hash);
  if (other.registers.empty()) return;
  useRegisters(*this);
  std::ranges::transform(registers, other.registers, registers.begin(), std::ranges::max);
}

std::uint64_t HyperLogLog::estimate() const {
  if (registers.empty()) return hashes.size();
  std::array<std::size_t, highestRank + 1> counts{};
  for (const std::uint8_t rank : registers) ++counts.at(rank);
  constexpr auto size = static_cast<double>(registerCount);
  double weight = 0;
  for (std::size_t rank = highestRank; rank > 0; --rank)
    weight = (weight + static_cast<double>(counts.at(rank))) / 2;
  weight += size * weightOfZeros(static_cast<double>(counts[0]) / size);
  return static_cast<std::uint64_t>(std::llround(size * size / (2 * std::numbers::ln2 * weight)));
}

}  // namespace osprey::detail
