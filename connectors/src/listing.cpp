#include "listing.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <osprey/config/error.hpp>

namespace osprey::detail {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> matchesOf(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);  // NOLINT(concurrency-mt-unsafe): only for ~
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths);
  return paths;
}

void addFile(const fs::path& path, std::vector<InputFile>& files) {
  files.push_back({path.string(), fs::is_regular_file(path) ? fs::file_size(path) : 0});
}

/// Leaves out what is hidden, and does not follow a link to a folder, which could lead in a circle.
void addFolder(const fs::path& folder, std::vector<InputFile>& files) {
  std::vector<fs::directory_entry> entries(fs::directory_iterator{folder}, {});
  std::ranges::sort(entries);
  for (const fs::directory_entry& entry : entries) {
    if (entry.path().filename().string().starts_with('.')) continue;
    if (entry.is_regular_file()) addFile(entry, files);
    if (entry.is_directory() && !entry.is_symlink()) addFolder(entry, files);
  }
}

void addPath(const std::string& path, std::vector<InputFile>& files) {
  if (path == stdinPath) return files.push_back({path});
  // A name such as `run[1].log` is first taken as it stands.
  const std::vector<fs::path> matches =
      fs::exists(path) ? std::vector<fs::path>{path} : matchesOf(path);
  if (matches.empty()) {
    const bool pattern = path.find_first_of("*?[") != std::string::npos;
    refuseToRead(path, pattern ? "no file matches it" : "there is no such file or folder");
  }
  for (const fs::path& match : matches) {
    fs::is_directory(match) ? addFolder(match, files) : addFile(match, files);
  }
}

}  // namespace

const std::vector<InputFile>& Listing::files() {
  const std::scoped_lock lock{mutex_};
  if (files_) return *files_;
  std::vector<InputFile> found;
  try {
    for (const std::string& path : paths_) addPath(path, found);
  } catch (const fs::filesystem_error& error) {
    refuseToRead(error.path1().string(), error.code().message());
  }
  return files_.emplace(std::move(found));
}

void refuseToRead(std::string_view path, std::string_view cause) {
  throw Error{fmt::format("cannot read {}: {}",
                          path == stdinPath ? "stdin" : fmt::format("'{}'", path), cause)};
}

}  // namespace osprey::detail
