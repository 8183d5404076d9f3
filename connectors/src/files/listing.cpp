#include "files/listing.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <osprey/config/error.hpp>
#include <osprey/runtime/descriptor.hpp>

namespace osprey::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* patternLetters = "*?[";

std::vector<fs::path> matchesOf(const std::string& pattern) {
  // A name such as `run[1].log` is first taken as it stands.
  std::error_code error;
  if (fs::exists(pattern, error)) return {pattern};
  if (error) refuseToRead(pattern, error.message());
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found);  // NOLINT(concurrency-mt-unsafe): only for ~
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::sort(paths);
  return paths;
}

/// Within a folder, leaves out what is hidden or is no file, and does not follow a link to a
/// folder, which could lead in a circle. A file may vanish at any time.
void addFiles(const fs::path& path, bool withinFolder, std::vector<InputFile>& files) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return;
    refuseToRead(path.string(), lastError().message());
  }
  if (!S_ISDIR(status.st_mode)) {
    if (S_ISREG(status.st_mode) || !withinFolder) files.push_back(describeFile(path, status));
    return;
  }
  std::error_code error;
  if (withinFolder && fs::is_symlink(path, error)) return;
  std::vector<fs::path> entries(fs::directory_iterator{path, error}, {});
  if (error && error != std::errc::no_such_file_or_directory)
    refuseToRead(path.string(), error.message());
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    if (!entry.filename().string().starts_with('.')) addFiles(entry, true, files);
  }
}

}  // namespace

InputFile describeFile(std::string path, const struct stat& status) {
  const bool regular = S_ISREG(status.st_mode);
  return {std::move(path),
          regular,
          regular ? static_cast<std::uint64_t>(status.st_size) : 0,
          Timestamp{std::chrono::seconds{status.st_mtim.tv_sec} + Duration{status.st_mtim.tv_nsec}},
          {status.st_dev, status.st_ino}};
}

std::vector<InputFile> filesAt(const std::string& path) {
  if (path == standardStream) return {{path}};
  std::vector<InputFile> files;
  for (const fs::path& match : matchesOf(path)) addFiles(match, false, files);
  return files;
}

std::string folderOf(const std::string& path) {
  if (std::error_code missing; fs::is_directory(path, missing)) return path;
  const fs::path folder =
      fs::path{path.substr(0, path.find_first_of(patternLetters))}.parent_path();
  return folder.empty() ? "." : folder.string();
}

std::string_view whyNoFiles(const std::string& path) {
  if (folderOf(path) == path) return "the folder has no files";
  return path.find_first_of(patternLetters) != std::string::npos
             ? "no file matches it"
             : "there is no such file or folder";
}

void refuseToRead(std::string_view path, std::string_view cause) {
  throw Error{fmt::format("cannot read {}: {}",
                          path == standardStream ? "stdin" : fmt::format("'{}'", path), cause)};
}

}  // namespace osprey::detail
