// Summaries of bounded size. Each depends only on the values in it, and not on their order or on
// how it was merged, so its answer is the same at any parallelism.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace osprey::detail {

/// Counts the values by their sign, their exponent and the next 6 bits, to which each is rounded.
/// That moves a value by at most 0.8%, and leaves integers up to 128 as they are.
struct QuantileSketch {
  /// In the order of the values.
  std::vector<std::pair<std::int32_t, std::int64_t>> buckets{};

  /// `sign` is 1 to add the number, and -1 to remove it.
  void addTimes(double value, int sign);
  void merge(const QuantileSketch& other);
  /// For each fraction, the least value that at least that fraction of all do not exceed.
  [[nodiscard]] std::vector<double> at(std::span<const double> fractions) const;
};

/// Throws `UsageError` unless there are fractions, and all are from 0 to 1.
void checkFractions(std::span<const double> fractions);

/// Counts distinct hashes. It keeps the first 1,024 as they are, and then has 16,384 registers, for
/// a standard error of 0.81%.
struct HyperLogLog {
  std::vector<std::uint64_t> hashes{};  // sorted
  std::vector<std::uint8_t> registers{};

  void add(std::uint64_t hash);
  void merge(const HyperLogLog& other);
  [[nodiscard]] std::uint64_t estimate() const;
};

}  // namespace osprey::detail
