// One function of one field, which an aggregation in a pipeline computes.
#pragma once

#include "fields.hpp"

namespace osprey::detail::builtin {

struct Measure {
  /// `KeySpelling` keeps a field of the key as it was written, where the key itself does not.
  enum class Function : std::uint8_t {
    Count,
    Sum,
    Mean,
    Min,
    Max,
    First,
    Last,
    CountDistinct,
    Stddev,
    Quantiles,
    ApproxDistinct,
    Top,
    KeySpelling
  };

  Function function;
  /// The name of the output field.
  std::string name;
  /// The input field.
  std::string field;
  std::vector<double> fractions{0.5, 0.99};  // for `Quantiles`
  std::size_t limit = 10;                    // for `Top`
  /// For `Sum` and `Mean`: the result does not depend on the order of the numbers.
  bool isExact = false;

  [[nodiscard]] bool readsNumbers() const {
    using enum Function;
    return function == Sum || function == Mean || function == Stddev || function == Quantiles;
  }
  [[nodiscard]] bool hasSketch() const {
    return function >= Function::Stddev && function <= Function::Top;
  }
};

/// How an operator's settings name each function, in the order of the enum.
inline constexpr std::array<std::string_view, 12> functionWords{
    "count",  "sum",       "mean",           "min", "max", "first", "last", "countDistinct",
    "stddev", "quantiles", "approxDistinct", "top"};

}  // namespace osprey::detail::builtin
