#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <osprey/config/error.hpp>
#include <osprey/detail/core/disk.hpp>

namespace osprey::detail {

std::error_code Disk::write(int descriptor, std::string_view bytes) {
  return writeAll(descriptor, bytes);
}

std::error_code Disk::sync(int descriptor) {
  // EINVAL is from a file system that has nothing to sync.
  return fsync(descriptor) == 0 || errno == EINVAL ? std::error_code{} : lastError();
}

std::error_code Disk::rename(const std::string& from, const std::string& to) {
  std::error_code error;
  std::filesystem::rename(from, to, error);
  return error;
}

std::error_code Disk::syncParentFolder(const std::string& path) {
  const std::filesystem::path parent = std::filesystem::path{path}.parent_path() / ".";
  const Descriptor folder{open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  // A folder that can be written and not listed cannot be synced either.
  if (!folder) return errno == EACCES ? std::error_code{} : lastError();
  return sync(folder.get());
}

std::error_code Disk::makeFolder(const std::string& path) {
  std::filesystem::path prefix;
  std::error_code error;
  for (const std::filesystem::path& name : std::filesystem::path{path}) {
    prefix /= name;
    if (std::filesystem::create_directory(prefix, error)) error = syncParentFolder(prefix);
    if (error) break;
  }
  return error == std::errc::file_exists ? make_error_code(std::errc::not_a_directory) : error;
}

std::error_code Disk::lockOutput(const std::string& path, int openFlags) {
  Descriptor output{::open(path.c_str(), openFlags | O_CLOEXEC, 0666)};
  struct stat status{};
  if (!output || fstat(output.get(), &status) != 0) return lastError();
  const std::scoped_lock lock{mutex_};
  if (locks_.contains({status.st_dev, status.st_ino})) return {};
  const auto deadline = std::chrono::steady_clock::now() + lockWait_.load();
  std::error_code error = takeLock(output.get());
  while (error == std::errc::device_or_resource_busy && std::chrono::steady_clock::now() < deadline)
    error = takeLock(output.get());
  if (!error) locks_[{status.st_dev, status.st_ino}] = std::move(output);
  return error;
}

void Disk::unlockOutputs() {
  const std::scoped_lock lock{mutex_};
  locks_.clear();
}

void checkWrite(const std::string& path, std::error_code error) {
  if (error) throw Error{"cannot write '" + path + "': " + error.message()};
}

std::string toAbsolutePath(const std::string& path) {
  if (path.empty() || path.find("://") != std::string::npos) return path;
  return std::filesystem::absolute(path);
}

}  // namespace osprey::detail
