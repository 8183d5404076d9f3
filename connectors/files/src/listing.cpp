#include "files/listing.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <filesystem>
#include <osprey/config/error.hpp>
#include <osprey/detail/core/descriptor.hpp>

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
void addFiles(const std::string& path, bool withinFolder, std::vector<InputFile>& files) {
  std::optional<InputFile> file = describeFile(path);
  if (!file) {
    if (errno == ENOENT) return;
    refuseToRead(path, lastError().message());
  }
  if (!file->folder) {
    if (file->regular || !withinFolder) files.push_back(std::move(*file));
    return;
  }
  if (withinFolder && file->link) return;
  std::error_code error;
  std::vector<std::string> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator{path, error}) {
    if (!entry.path().filename().native().starts_with('.')) entries.push_back(entry.path());
  }
  if (error && error != std::errc::no_such_file_or_directory) refuseToRead(path, error.message());
  std::ranges::sort(entries);
  for (const std::string& entry : entries) addFiles(entry, true, files);
}

constexpr unsigned wantedStatus = STATX_BASIC_STATS | STATX_BTIME;

InputFile fileFrom(std::string path, const struct statx& status) {
  const auto timeOf = [](statx_timestamp time) {
    return Timestamp{std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec}};
  };
  const bool regular = S_ISREG(status.stx_mode);
  return {.path = std::move(path),
          .regular = regular,
          .size = regular ? status.stx_size : 0,
          .modified = timeOf(status.stx_mtime),
          .born = (status.stx_mask & STATX_BTIME) != 0 ? timeOf(status.stx_btime) : Timestamp{},
          .id = {makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino},
          .folder = S_ISDIR(status.stx_mode),
          .deleted = status.stx_nlink == 0};
}

}  // namespace

std::optional<InputFile> describeFile(std::string path) {
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, wantedStatus, &status) != 0)
    return std::nullopt;
  const bool link = S_ISLNK(status.stx_mode);
  if (link && statx(AT_FDCWD, path.c_str(), 0, wantedStatus, &status) != 0) return std::nullopt;
  InputFile file = fileFrom(std::move(path), status);
  file.link = link;
  return file;
}

InputFile describeFile(std::string path, int descriptor) {
  struct statx status{};
  if (statx(descriptor, "", AT_EMPTY_PATH, wantedStatus, &status) != 0)
    refuseToRead(path, lastError().message());
  return fileFrom(std::move(path), status);
}

std::vector<InputFile> filesAt(const std::string& path) {
  if (path == standardStream) return {{path}};
  std::vector<InputFile> files;
  for (const fs::path& match : matchesOf(path)) addFiles(match, false, files);
  return files;
}

bool isGlob(std::string_view path) {
  return path.find_first_of(patternLetters) != std::string::npos;
}

std::string folderOf(const std::string& path) {
  if (std::error_code missing; fs::is_directory(path, missing)) return path;
  const fs::path folder =
      fs::path{path.substr(0, path.find_first_of(patternLetters))}.parent_path();
  return folder.empty() ? "." : folder.string();
}

std::string_view whyNoFiles(const std::string& path) {
  if (folderOf(path) == path) return "the folder has no files";
  return isGlob(path) ? "no file matches it" : "there is no such file or folder";
}

void refuseToRead(std::string_view path, std::string_view cause) {
  throw Error{fmt::format("cannot read {}: {}",
                          path == standardStream ? "stdin" : fmt::format("'{}'", path), cause)};
}

}  // namespace osprey::detail
