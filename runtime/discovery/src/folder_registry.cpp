#include "folder_registry.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <osprey/detail/core/descriptor.hpp>
#include <osprey/detail/discovery/run_directory.hpp>
#include <random>
#include <set>

namespace osprey::detail {
namespace {

class FolderRegistry final : public Registry {
  using File = std::filesystem::path;
  /// Ends the name of an ephemeral file, which counts only while it is locked.
  static constexpr char ephemeralSuffix = '~';

 public:
  FolderRegistry(const std::string& root, bool inRunDirectory)
      : root_{std::filesystem::absolute(root)}, inRunDirectory_{inRunDirectory} {}
  FolderRegistry(const FolderRegistry&) = delete;
  FolderRegistry& operator=(const FolderRegistry&) = delete;

  ~FolderRegistry() override {
    for (const auto& [file, lock] : ephemeralFiles_) unlink(file.c_str());
  }

  Texts read(const Path& path) override {
    const File folder = fileOf(path);
    if (inotify_) watchNearest(folder);
    Texts texts;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator{folder, error}) {
      std::string name = entry.path().filename();
      if (name.starts_with('.')) continue;
      const bool ephemeral = name.ends_with(ephemeralSuffix);
      if (ephemeral) name.pop_back();
      if (auto text = textIn(entry, ephemeral)) texts[unescapeName(name)] = std::move(*text);
    }
    if (error != std::errc::no_such_file_or_directory) check(error, "read", folder);
    return texts;
  }

  void write(const Path& path, const std::string& text) override { put(fileOf(path), text); }

  bool writeEphemeral(const Path& path, const std::string& text) override {
    const File file = fileOf(path) += ephemeralSuffix;
    if (ephemeralFiles_.contains(file) && access(file.c_str(), F_OK) == 0) return false;
    ephemeralFiles_[file] = put(file, text);
    return true;
  }

  void erase(const Path& path) override {
    const File file = fileOf(path);
    std::error_code error;
    std::filesystem::remove(file, error);
    check(error, "remove", file);
  }

  int watch() override {
    if (!inotify_) inotify_ = Descriptor{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    for (const int old : std::exchange(watches_, {})) inotify_rm_watch(inotify_.get(), old);
    for (std::array<char, 4096> events{}; ::read(inotify_.get(), &events, events.size()) > 0;) {
    }
    return inotify_.get();
  }

  /// The system may refuse a watch. inotify also watches a folder and not its path, so it misses a
  /// folder that replaces a renamed or deleted one.
  [[nodiscard]] bool needsPolling() const override { return true; }

 private:
  static void check(std::error_code error, std::string_view verb, const File& file) {
    if (error) throw Error{fmt::format("cannot {} '{}': {}", verb, file.string(), error.message())};
  }

  /// Throws `Error` if the run directory is no longer private, as when it has been deleted and
  /// another user has made one in its place.
  [[nodiscard]] File fileOf(const Path& path) const {
    if (inRunDirectory_) static_cast<void>(RunDirectory{root_.parent_path()});
    File file = root_;
    for (const std::string& name : path) file /= escapeName(name);
    return file;
  }

  /// Watches the folder, or its nearest parent that exists.
  void watchNearest(const File& folder) {
    if (addWatch(folder) || errno != ENOENT) return;
    watchNearest(folder.parent_path());
    addWatch(folder);  // it may have been made just before its parent was watched
  }

  /// A process that dies closes its files, so IN_CLOSE_WRITE reports its death.
  bool addWatch(const File& folder) {
    constexpr auto events = IN_CREATE | IN_MOVE | IN_DELETE | IN_DELETE_SELF | IN_CLOSE_WRITE;
    const int added = inotify_add_watch(inotify_.get(), folder.c_str(), events);
    if (added >= 0) watches_.insert(added);
    return added >= 0;
  }

  /// Makes its parents too. One of them may be the run directory, which must be private.
  void makeFolder(const File& folder) const {
    if (std::error_code missing; !exists(folder.parent_path(), missing))
      makeFolder(folder.parent_path());
    if (mkdir(folder.c_str(), inRunDirectory_ ? 0700 : 0777) != 0 && errno != EEXIST)
      check(lastError(), "make", folder);
  }

  /// Returns nothing if the file is gone, or if it is ephemeral and its owner is gone.
  static std::optional<std::string> textIn(const File& file, bool ephemeral) {
    if (std::error_code gone; is_directory(file, gone)) return "";
    const Descriptor opened{open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (!opened && errno == ENOENT) return std::nullopt;
    if (!opened) check(lastError(), "read", file);
    if (!ephemeral || flock(opened.get(), LOCK_SH | LOCK_NB) != 0)
      return readWholeFile(fmt::format("/proc/self/fd/{}", opened.get()));
    unlink(file.c_str());
    return std::nullopt;
  }

  /// The file appears atomically and already locked. Closing the returned descriptor unlocks it.
  Descriptor put(const File& file, const std::string& text) {
    makeFolder(file.parent_path());
    const File temporary = file.parent_path() / fmt::format(".{}", std::random_device{}());
    Descriptor made{open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    std::error_code error =
        made && flock(made.get(), LOCK_EX) == 0 ? writeAll(made.get(), text) : lastError();
    if (!error) std::filesystem::rename(temporary, file, error);
    if (error) unlink(temporary.c_str());
    check(error, "write", file);
    return made;
  }

  File root_;
  bool inRunDirectory_;
  std::map<File, Descriptor> ephemeralFiles_;
  Descriptor inotify_;
  std::set<int> watches_;
};

}  // namespace

std::unique_ptr<Registry> openFolderRegistry(const std::string& folder) {
  return std::make_unique<FolderRegistry>(folder, false);
}

std::unique_ptr<Registry> openDefaultRegistry() {
  return std::make_unique<FolderRegistry>(RunDirectory{}.path() + "/discovery", true);
}

}  // namespace osprey::detail
