// Keeps passwords out of what is shown. docs/configuration.md lists the words.
#pragma once

#include <string>
#include <string_view>

namespace osprey::detail {

/// `***` if the key names a secret, and otherwise the value without the password of any URL in it,
/// and without all that follows such a key within it.
std::string masked(std::string_view key, std::string value);

}  // namespace osprey::detail
