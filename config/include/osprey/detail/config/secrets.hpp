// Masks passwords in printed values. docs/configuration.md lists the keys that count as secret.
#pragma once

#include <string>
#include <string_view>

namespace osprey::detail {

/// Returns `***` if the key names a secret. Otherwise it masks the password, the tokens and the
/// query of any URL in the value, and everything that follows a secret key inside the value.
std::string masked(std::string_view key, std::string value);

/// Masks each run of 20 or more letters, digits, `-` and `_` from `start` on. That is how the token
/// in the URL of a webhook looks.
std::string withoutTokens(std::string text, std::size_t start = 0);

}  // namespace osprey::detail
