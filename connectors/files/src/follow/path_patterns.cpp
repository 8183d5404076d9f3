#include "follow/path_patterns.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "files/listing.hpp"
#include "follow/log_names.hpp"

namespace osprey::detail::follow {

PathPatterns::PathPatterns(std::vector<std::string> paths) : names_{std::move(paths)} {
  std::ranges::sort(names_);
  for (const std::string& path : names_) {
    if (isGlob(path) || folderOf(path) == path)
      globsAndFolders_.push_back(path.substr(0, path.find_last_not_of('/') + 1));
  }
}

bool PathPatterns::match(const std::string& path) const {
  const int flags =
      FNM_PATHNAME | FNM_PERIOD | (namePart(path).starts_with('.') ? 0 : FNM_LEADING_DIR);
  return std::ranges::binary_search(names_, path) ||
         std::ranges::any_of(globsAndFolders_, [&](const std::string& pattern) {
           return fnmatch(pattern.c_str(), path.c_str(), flags) == 0;
         });
}

}  // namespace osprey::detail::follow
