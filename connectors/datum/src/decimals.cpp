#include "datum/decimals.hpp"

#include <osprey/detail/values/numbers.hpp>
#include <osprey/kit/decode_error.hpp>
#include <span>

namespace osprey::detail {
namespace {

constexpr std::int64_t mostScale = 1000;

/// Divides in place, and returns the remainder.
unsigned divideByTen(std::span<unsigned char> magnitude) {
  unsigned rest = 0;
  for (unsigned char& byte : magnitude) {
    rest = (rest << 8U) | byte;
    byte = static_cast<unsigned char>(rest / 10);
    rest %= 10;
  }
  return rest;
}

}  // namespace

std::string decimalOfBytes(std::string_view bytes, std::int64_t scale) {
  constexpr std::size_t mostBytes = 512;
  if (bytes.size() > mostBytes || scale > mostScale || scale < -mostScale)
    throw DecodeError{"is a decimal beyond the limit of {} bytes, or a scale of {}", mostBytes,
                      mostScale};
  std::vector<unsigned char> magnitude(bytes.begin(), bytes.end());
  const bool isNegative = !magnitude.empty() && magnitude.front() >= 0x80;
  unsigned carry = 1;
  for (auto byte = magnitude.rbegin(); isNegative && byte != magnitude.rend(); ++byte) {
    carry += 0xFFU - *byte;
    *byte = static_cast<unsigned char>(carry);
    carry >>= 8U;
  }
  std::string text;  // from the last digit to the first
  for (std::span rest{magnitude};; text += static_cast<char>('0' + divideByTen(rest))) {
    while (!rest.empty() && rest.front() == 0) rest = rest.subspan(1);
    if (rest.empty()) break;
  }
  if (scale < 0 && !text.empty()) text.insert(0, -scale, '0');
  text.resize(std::max<std::int64_t>({std::ssize(text), scale + 1, 1}), '0');
  if (scale > 0) text.insert(scale, 1, '.');
  if (isNegative) text += '-';
  return {text.rbegin(), text.rend()};
}

std::string bytesOfUnscaled(Int128 unscaled, std::size_t size) {
  std::string bytes;
  for (bool fits = false; !fits || bytes.size() < size; unscaled >>= 8) {
    bytes += static_cast<char>(unscaled);
    fits = unscaled >= -128 && unscaled <= 127;
  }
  return {bytes.rbegin(), bytes.rend()};
}

Int128 unscaledOf(std::string_view number, const DataType& type, bool rounds) {
  const auto refusal = [&] { return DecodeError{"has too many digits for {}", toText(type)}; };
  const std::size_t end = std::min(number.find_first_of("eE"), number.size());
  const std::string_view exponent = number.substr(std::min(end + 1, number.size()));
  std::int64_t shift =
      type.scale + (exponent.empty()
                        ? 0
                        : parseExactly<std::int32_t>(exponent.substr(exponent[0] == '+' ? 1 : 0))
                              .value_or(mostScale));
  if (const std::size_t point = number.find('.'); point < end)
    shift -= static_cast<std::int64_t>(end - point - 1);
  std::string digits;
  for (const char letter : number.substr(0, end)) {
    if (isDigit(letter) && (letter != '0' || !digits.empty())) digits += letter;
  }
  const std::int64_t kept = std::ssize(digits) + shift;
  if (digits.empty()) return 0;
  const bool dropsDigits =
      digits.find_first_not_of('0', std::max<std::int64_t>(kept, 0)) != std::string::npos;
  if (kept > type.precision || (dropsDigits && !rounds)) throw refusal();

  Int128 unscaled = 0;
  for (std::int64_t at = 0; at < kept; ++at)
    unscaled = (unscaled * 10) + (at < std::ssize(digits) ? digits[at] - '0' : 0);
  if (dropsDigits && kept >= 0 && digits[kept] >= '5') ++unscaled;
  if (dropsDigits && std::ssize(fmt::to_string(unscaled)) > type.precision) throw refusal();
  return number.starts_with('-') ? -unscaled : unscaled;
}

}  // namespace osprey::detail
