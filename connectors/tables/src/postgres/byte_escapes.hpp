// PostgreSQL's text holds neither a NUL nor a byte that is not UTF-8. Such a byte is stored as
// U+FDD0 and two hexadecimal digits. Unicode reserves that code point for a program's own use, so
// ordinary text is stored as it is.
#pragma once

#include <string>
#include <string_view>

namespace osprey::detail::postgres {

/// In JSON, a NUL is spelt `\u0000`.
enum class Spelling : bool { Plain, Json };

std::string escapeBytes(std::string text, Spelling spelling);
/// Undoes `escapeBytes`.
std::string unescapeBytes(std::string text, Spelling spelling);

}  // namespace osprey::detail::postgres
