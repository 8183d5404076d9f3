// Sums of floating-point numbers with no rounding error, and the statistics that stand on them.
#pragma once

#include <cstdint>
#include <vector>

namespace osprey::detail {

/// Its result depends on nothing but the numbers that are in it, so it cannot drift. It is
/// Shewchuk's expansion: the true sum as a few doubles of rising size, whose bits do not overlap.
struct ExactSum {
  std::vector<double> parts{};
  /// The same for the numbers that could overflow `parts`, scaled down.
  std::vector<double> hugeParts{};
  std::int64_t positiveInfinities = 0;
  std::int64_t negativeInfinities = 0;
  std::int64_t nans = 0;

  void add(double value) { addTimes(value, 1); }
  void remove(double value) { addTimes(value, -1); }
  /// `sign` is 1 to add the number, and -1 to remove it.
  void addTimes(double value, int sign);
  void merge(const ExactSum& other);
  /// The sum, rounded once.
  [[nodiscard]] double get() const;
};

/// The count, the sum and the sum of squares. They are exact, so subtracting them loses no digits.
struct Moments {
  std::int64_t count = 0;
  ExactSum sum{};
  ExactSum squares{};

  void addTimes(double value, int sign);
  void merge(const Moments& other);
  /// Of the sample. It is NaN for fewer than two numbers, or if a square is not finite.
  [[nodiscard]] double standardDeviation() const;
};

}  // namespace osprey::detail
