#include "follow/log_names.hpp"

#include <algorithm>
#include <cstring>
#include <osprey/detail/values/numbers.hpp>
#include <osprey/detail/values/text.hpp>

#include "files/listing.hpp"

namespace osprey::detail::follow {
namespace {

constexpr std::string_view stampSeparators = "-_.";
constexpr std::size_t digitsOfDay = 8;

/// In `form`, `0` stands for a digit and `-` for a separator.
bool startsLike(std::string_view text, std::string_view form) {
  const auto fits = [](char letter, char wanted) {
    return wanted == '0' ? isDigit(letter) : stampSeparators.find(letter) != std::string::npos;
  };
  return std::ranges::equal(text.substr(0, form.size()), form, fits);
}

/// Returns a number for the day, or nothing unless the text starts with a date or with the seconds
/// or milliseconds since 1970.
std::optional<std::uint64_t> dayAtStartOf(std::string_view text) {
  const std::size_t leading = std::ranges::find_if_not(text, isDigit) - text.begin();
  if (startsLike(text, "00-00-0000") && text.substr(6).starts_with("20")) return 0;
  std::string digits;
  std::ranges::copy_if(text, std::back_inserter(digits), isDigit);
  digits.resize(digitsOfDay, '0');
  const std::string_view month = std::string_view{digits}.substr(4, 2);
  const bool isDate = digits.starts_with("20") && month >= "01" && month <= "12" &&
                      (leading >= digitsOfDay || startsLike(text, "0000-00"));
  const bool isEpoch = digits.starts_with('1') && (leading == 10 || leading == 13);
  return isDate || isEpoch ? parseExactly<std::uint64_t>(digits) : std::nullopt;
}

/// Removes a date or a counter from the end of `stem`.
std::optional<RotatedName> withoutStamp(std::string_view stem, std::string_view extension) {
  const auto nameBefore = [&](std::size_t stamp) {
    const bool separated = stamp > 0 && stampSeparators.find(stem[stamp - 1]) != std::string::npos;
    return std::string{stem.substr(0, separated ? stamp - 1 : stamp)}.append(extension);
  };
  for (std::size_t at = stem.find_last_not_of("0123456789-_.:+TZ") + 1; at < stem.size(); ++at) {
    if (!isDigit(stem[at]) || (at > 0 && isDigit(stem[at - 1]))) continue;
    if (const std::optional<std::uint64_t> day = dayAtStartOf(stem.substr(at)))
      return RotatedName{.log = nameBefore(at), .day = *day};
  }
  const std::size_t number = stem.find_last_not_of("0123456789") + 1;
  const std::optional<std::uint64_t> counter = parseExactly<std::uint64_t>(stem.substr(number));
  if (!counter || number < 2 || stampSeparators.find(stem[number - 1]) == std::string::npos)
    return std::nullopt;
  return RotatedName{
      .log = nameBefore(number), .counter = counter, .ambiguous = stem[number - 1] != '.'};
}

}  // namespace

std::optional<RotatedName> parseRotatedName(std::string_view name) {
  name = withoutCompression(name);
  if (std::optional<RotatedName> rotated = withoutStamp(name, {})) return rotated;
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  return withoutStamp(name.substr(0, dot), name.substr(dot));
}

std::string_view withoutCompression(std::string_view path) {
  return isCompressed(path) ? path.substr(0, path.rfind('.')) : path;
}

std::string_view folderPart(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

std::string_view namePart(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string namingScheme(std::string_view path) {
  std::string scheme;
  for (const char letter : withoutCompression(namePart(path))) {
    if (!isDigit(letter) || !scheme.ends_with('0')) scheme += isDigit(letter) ? '0' : letter;
  }
  return scheme;
}

bool naturallyBefore(std::string_view one, std::string_view other) {
  return strverscmp(std::string{one}.c_str(), std::string{other}.c_str()) < 0;
}

}  // namespace osprey::detail::follow
