#include "postgres/byte_escapes.hpp"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>
#include <charconv>
#include <osprey/detail/values/text.hpp>

namespace osprey::detail::postgres {
namespace {

constexpr std::string_view marker = "\xEF\xB7\x90";
constexpr std::string_view markerInJson = "\\ufdd0";

std::string_view nulIn(Spelling spelling) {
  return spelling == Spelling::Json ? "\\u0000" : std::string_view{"\0", 1};
}

/// Returns the length of the first character, or 0 if its first byte needs an escape. An escape of
/// JSON counts as one character.
std::size_t storableLength(std::string_view text, Spelling spelling) {
  if (text.starts_with(marker)) return 0;
  if (spelling == Spelling::Json && text.starts_with("\\\\")) return 2;
  const char* end = text.data();
  const auto point = boost::locale::utf::utf_traits<char>::decode(end, text.data() + text.size());
  return boost::locale::utf::is_valid_codepoint(point) ? end - text.data() : 0;
}

}  // namespace

std::string escapeBytes(std::string text, Spelling spelling) {
  const std::string_view nul = nulIn(spelling);
  const std::string_view suspect = spelling == Spelling::Json ? "\\u" : nul;
  if (text.find(suspect) == std::string::npos && text.find(marker) == std::string::npos &&
      isUtf8(text))
    return text;
  std::string escaped;
  for (std::string_view rest = text; !rest.empty();) {
    if (spelling == Spelling::Json &&
        equalsIgnoreCase(rest.substr(0, markerInJson.size()), markerInJson)) {
      escaped += escapeBytes(std::string{marker}, Spelling::Plain);
      rest.remove_prefix(markerInJson.size());
      continue;
    }
    const bool isNul = rest.starts_with(nul);
    const std::size_t length = isNul ? 0 : storableLength(rest, spelling);
    escaped += rest.substr(0, length);
    if (length == 0)
      escaped += fmt::format("{}{:02X}", marker, isNul ? 0 : static_cast<unsigned char>(rest[0]));
    rest.remove_prefix(isNul ? nul.size() : std::max<std::size_t>(length, 1));
  }
  return escaped;
}

std::string unescapeBytes(std::string text, Spelling spelling) {
  if (text.find(marker) == std::string::npos) return text;
  constexpr std::size_t length = marker.size() + 2;
  std::string bytes;
  for (std::string_view rest = text; !rest.empty();) {
    unsigned char byte = 0;
    const char* const end = rest.data() + std::min(length, rest.size());
    const bool isEscape = rest.size() >= length && rest.starts_with(marker) &&
                          std::from_chars(end - 2, end, byte, 16).ptr == end &&
                          (byte == 0 || byte >= 0x80);
    if (isEscape && byte == 0) {
      bytes += nulIn(spelling);
    } else {
      bytes += isEscape ? static_cast<char>(byte) : rest.front();
    }
    rest.remove_prefix(isEscape ? length : 1);
  }
  return bytes;
}

}  // namespace osprey::detail::postgres
