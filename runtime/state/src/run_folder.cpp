#include "state/run_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <filesystem>
#include <osprey/config/error.hpp>
#include <random>

namespace osprey::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view scratchPrefix = "osprey-state-";
constexpr std::size_t randomDigits = 16;

std::string randomName() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

/// Many systems keep `/tmp` in memory, where state would be no better off than before.
std::string temporaryFolder() {
  const char* const chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  if (chosen != nullptr && *chosen != '\0') return chosen;
  struct statfs system{};
  const bool inMemory = statfs("/tmp", &system) == 0 && system.f_type == TMPFS_MAGIC;
  return inMemory && access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

/// Returns no descriptor if the folder is gone, is another user's, or is locked already.
Descriptor tryToLock(const std::string& folder) {
  Descriptor lock{open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  struct stat status{};
  const bool locked = lock && flock(lock.get(), LOCK_EX | LOCK_NB) == 0 &&
                      fstat(lock.get(), &status) == 0 && status.st_nlink > 0 &&
                      status.st_uid == geteuid();
  return locked ? std::move(lock) : Descriptor{};
}

}  // namespace

std::string RunFolder::newPath() {
  const std::scoped_lock lock{mutex_};
  if (!created_) create();
  created_ = true;
  return fs::path{path_} / randomName();
}

bool RunFolder::isNameOfRun(std::string_view name) {
  return name.size() == randomDigits &&
         name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool RunFolder::has(const std::string& path) const {
  const std::scoped_lock lock{mutex_};
  std::error_code missing;
  return fs::equivalent(fs::path{path}.parent_path(), path_, missing);
}

SharedFolder::SharedFolder(const std::string& checkpointFolder, Disk& disk) : disk_{&disk} {
  path_ = pathIn(checkpointFolder);
}

std::string SharedFolder::pathIn(const std::string& checkpointFolder) {
  return fs::absolute(fs::path{checkpointFolder} / "shared");
}

void SharedFolder::create() {
  checkWrite(path_, disk_->makeFolder(path_));
  // Another process may have created it, and not synced that yet.
  checkWrite(path_, disk_->syncParentFolder(path_));
}

void SharedFolder::sync(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    checkWrite(path, file ? disk_->sync(file.get()) : lastError());
  }
  if (!paths.empty()) checkWrite(path_, disk_->syncParentFolder(paths.front()));
}

ScratchFolder::ScratchFolder(const std::string& parent) : parent_{toAbsolutePath(parent)} {}

ScratchFolder::~ScratchFolder() {
  if (std::error_code ignored; !path_.empty()) fs::remove_all(path_, ignored);
}

void ScratchFolder::create() {
  constexpr int attempts = 5;
  const std::string parent = parent_.empty() ? fs::absolute(temporaryFolder()).string() : parent_;
  removeAbandoned(parent);
  std::error_code error = disk_.makeFolder(parent);
  // Until the folder is locked, another process may take it for an abandoned one.
  for (int left = attempts; left > 0 && !lock_ && !error; --left) {
    path_ = fs::path{parent} / (std::string{scratchPrefix} + randomName());
    if (mkdir(path_.c_str(), S_IRWXU) != 0) error = lastError();
    lock_ = tryToLock(path_);
    if (!lock_) rmdir(path_.c_str());
  }
  if (lock_) return;
  throw Error{fmt::format("cannot keep state in '{}': {}. Give osprey.state.dir another folder",
                          parent, error ? error.message() : "a folder in it cannot be locked")};
}

void ScratchFolder::removeAbandoned(const std::string& parent) {
  std::error_code error;
  for (fs::directory_iterator entry{parent.empty() ? temporaryFolder() : parent, error};
       entry != fs::directory_iterator{}; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(scratchPrefix) || !isNameOfRun(name.substr(scratchPrefix.size())))
      continue;
    if (const Descriptor lock = tryToLock(entry->path())) fs::remove_all(entry->path(), error);
  }
}

}  // namespace osprey::detail
