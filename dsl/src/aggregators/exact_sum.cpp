#include <cmath>
#include <limits>
#include <osprey/detail/dsl/aggregators/exact_sum.hpp>

namespace osprey::detail {
namespace {

constexpr double leastHuge = 0x1p900;
constexpr double hugeScale = 0x1p128;
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// Each addition's rounding error is itself a double, which stays as a part.
void growExpansion(std::vector<double>& parts, double value) {
  std::size_t kept = 0;
  for (const double part : parts) {
    const double sum = value + part;
    const double fromPart = sum - value;
    const double error = (value - (sum - fromPart)) + (part - fromPart);
    if (error != 0) parts[kept++] = error;
    value = sum;
  }
  parts.resize(kept);
  if (value != 0) parts.push_back(value);
}

/// Rounds to the nearest double, so that all expansions of one sum give the same.
double roundExpansion(const std::vector<double>& parts) {
  double sum = 0;
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    const double before = sum;
    sum += *part;
    const double error = *part - (sum - before);
    if (error == 0) continue;
    // If the error is half a unit in the last place, the next part breaks the tie.
    const bool leansFurther = part + 1 != parts.rend() && (part[1] < 0) == (error < 0);
    const double further = sum + (2 * error);
    return leansFurther && further - sum == 2 * error ? further : sum;
  }
  return sum;
}

/// Adds or removes `left * right`, and what rounding that product loses.
void addProduct(ExactSum& total, double left, double right, int sign) {
  const double product = left * right;
  total.addTimes(product, sign);
  if (std::isfinite(product)) total.addTimes(std::fma(left, right, -product), sign);
}

}  // namespace

void ExactSum::addTimes(double value, int sign) {
  if (std::abs(value) < leastHuge) return growExpansion(parts, sign * value);
  if (std::isfinite(value)) return growExpansion(hugeParts, sign * value / hugeScale);
  (std::isnan(value) ? nans : value > 0 ? positiveInfinities : negativeInfinities) += sign;
}

void ExactSum::merge(const ExactSum& other) {
  for (const double part : other.parts) growExpansion(parts, part);
  for (const double part : other.hugeParts) growExpansion(hugeParts, part);
  positiveInfinities += other.positiveInfinities;
  negativeInfinities += other.negativeInfinities;
  nans += other.nans;
}

double ExactSum::get() const {
  if (nans > 0 || (positiveInfinities > 0 && negativeInfinities > 0)) return notANumber;
  if (positiveInfinities > 0 || negativeInfinities > 0)
    return positiveInfinities > 0 ? HUGE_VAL : -HUGE_VAL;
  return (roundExpansion(hugeParts) * hugeScale) + roundExpansion(parts);
}

void Moments::addTimes(double value, int sign) {
  count += sign;
  sum.addTimes(value, sign);
  addProduct(squares, value, value, sign);
}

void Moments::merge(const Moments& other) {
  count += other.count;
  sum.merge(other.sum);
  squares.merge(other.squares);
}

double Moments::standardDeviation() const {
  if (count < 2 || !std::isfinite(squares.get())) return notANumber;
  const auto size = static_cast<double>(count);
  ExactSum spread;  // size * squares - sum * sum
  for (const double part : squares.parts) addProduct(spread, size, part, 1);
  for (const double part : squares.hugeParts) addProduct(spread, size, part * hugeScale, 1);
  for (const double left : sum.parts) {
    for (const double right : sum.parts) addProduct(spread, -left, right, 1);
  }
  return std::sqrt(std::fmax(0, spread.get()) / size / (size - 1));
}

}  // namespace osprey::detail
