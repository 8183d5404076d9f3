// How dotted keys relate to one another.
#pragma once

#include <string_view>

namespace osprey::detail {

/// Whether `key` lies in the section `section`, at any depth.
inline bool isUnder(std::string_view key, std::string_view section) {
  return key.size() > section.size() && key.starts_with(section) && key[section.size()] == '.';
}

}  // namespace osprey::detail
