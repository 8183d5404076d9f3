// A view of the memory of an Arrow array that has one of the usual types.
#pragma once

#include <cstdint>
#include <string_view>

namespace osprey::detail {

struct FlatColumn {
  enum class Kind : std::uint8_t { Text, Int32, Int64, Double, Time, LocalTime };

  Kind kind = Kind::Text;
  const void* values = nullptr;
  /// It is null if no value is.
  const std::uint8_t* validity = nullptr;
  /// For text: where each value starts, and which one each row has if they are a dictionary.
  const std::int32_t* offsets = nullptr;
  const std::int32_t* indices = nullptr;
  std::int64_t textBytes = 0;
  std::int64_t tick = 1;

  [[nodiscard]] bool isNull(std::int64_t row) const {
    return validity != nullptr && (validity[row / 8] & (1U << (row % 8))) == 0;
  }
  template <class T>
  [[nodiscard]] T at(std::int64_t row) const {
    return static_cast<const T*>(values)[row];
  }
  [[nodiscard]] std::string_view textAt(std::int64_t row) const {
    const std::int32_t* const bounds = offsets + (indices != nullptr ? indices[row] : row);
    return {static_cast<const char*>(values) + bounds[0],
            static_cast<std::size_t>(bounds[1] - bounds[0])};
  }
  /// Whether the row has a value, which if it is a time fits 64 bits of nanoseconds.
  [[nodiscard]] bool isPlain(std::int64_t row) const {
    std::int64_t time = 0;
    return !isNull(row) &&
           (kind < Kind::Time || !__builtin_mul_overflow(at<std::int64_t>(row), tick, &time));
  }
  [[nodiscard]] std::int64_t timeAt(std::int64_t row) const { return at<std::int64_t>(row) * tick; }
};

}  // namespace osprey::detail
