#include "folder_registry.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <filesystem>
#include <osprey/detail/core/descriptor.hpp>
#include <random>

namespace osprey::detail {
namespace {

class FolderRegistry final : public Registry {
  using File = std::filesystem::path;
  /// Ends the name of an ephemeral file, which counts only while it is locked.
  static constexpr char ephemeralSuffix = '~';

 public:
  explicit FolderRegistry(std::string root) : root_{std::move(root)} {}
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
    std::error_code error;
    std::filesystem::remove(fileOf(path), error);
    check(error, "remove", fileOf(path));
  }

  int watch() override {
    if (!inotify_) inotify_ = Descriptor{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    for (std::array<char, 4096> events{}; ::read(inotify_.get(), &events, events.size()) > 0;) {
    }
    return inotify_.get();
  }

 private:
  static void check(std::error_code error, std::string_view verb, const File& file) {
    if (error) throw Error{fmt::format("cannot {} '{}': {}", verb, file.string(), error.message())};
  }

  [[nodiscard]] File fileOf(const Path& path) const {
    File file = root_;
    for (const std::string& name : path) file /= escapeName(name);
    return file;
  }

  /// Watches the folder, or its nearest parent that exists. A process that dies closes its files,
  /// so IN_CLOSE_WRITE reports its death.
  void watchNearest(const File& folder) const {
    constexpr auto events = IN_CREATE | IN_MOVE | IN_DELETE | IN_DELETE_SELF | IN_CLOSE_WRITE;
    if (inotify_add_watch(inotify_.get(), folder.c_str(), events) < 0 && errno == ENOENT)
      watchNearest(folder.parent_path());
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
  static Descriptor put(const File& file, const std::string& text) {
    std::error_code error;
    create_directories(file.parent_path(), error);
    check(error, "make", file.parent_path());
    const File temporary = file.parent_path() / fmt::format(".{}", std::random_device{}());
    Descriptor made{open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    error = made && flock(made.get(), LOCK_EX) == 0 ? writeAll(made.get(), text) : lastError();
    if (!error) std::filesystem::rename(temporary, file, error);
    if (error) unlink(temporary.c_str());
    check(error, "write", file);
    return made;
  }

  File root_;
  std::map<File, Descriptor> ephemeralFiles_;
  Descriptor inotify_;
};

}  // namespace

std::unique_ptr<Registry> openFolderRegistry(std::string folder) {
  return std::make_unique<FolderRegistry>(std::filesystem::absolute(std::move(folder)));
}

}  // namespace osprey::detail
