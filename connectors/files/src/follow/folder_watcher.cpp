#include "follow/folder_watcher.hpp"

#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <osprey/config/error.hpp>

#include "follow/log_names.hpp"

namespace osprey::detail::follow {

FolderWatcher::FolderWatcher(const PathPatterns& patterns)
    : patterns_{&patterns},
      inotify_{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)},
      timer_{timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)},
      epoll_{epoll_create1(EPOLL_CLOEXEC)} {
  if (!timer_ || !epoll_) throw Error{"cannot watch files: " + lastError().message()};
  epoll_event readable{.events = EPOLLIN, .data = {}};
  epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, changed_.descriptor(), &readable);
  epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, timer_.get(), &readable);
  if (inotify_) thread_ = std::jthread{[this] { run(); }};
}

bool FolderWatcher::watch(const std::set<std::string>& folders, std::set<std::string> logs) {
  constexpr std::uint32_t events = IN_CREATE | IN_MOVE | IN_DELETE | IN_MODIFY | IN_ONLYDIR;
  const std::scoped_lock lock{mutex_};
  logs_ = std::move(logs);
  const std::map<int, std::string> before = std::exchange(folders_, {});
  bool all = true;
  for (const std::string& folder : folders) {
    const int watch = inotify_add_watch(inotify_.get(), (folder + '.').c_str(), events);
    all &= watch >= 0 || errno == ENOENT;
    if (watch >= 0) folders_.emplace(watch, folder);
  }
  for (const auto& [watch, folder] : before) {
    if (!folders_.contains(watch)) inotify_rm_watch(inotify_.get(), watch);
  }
  return all;
}

FolderChanges FolderWatcher::take() {
  const std::scoped_lock lock{mutex_};
  readEvents();
  changed_.reset();
  return std::exchange(changes_, {});
}

void FolderWatcher::wakeAt(Steady::time_point time) const {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
  const itimerspec once{
      .it_interval = {},
      .it_value = {seconds.count(), Duration{time.time_since_epoch() - seconds}.count()}};
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &once, nullptr);
}

void FolderWatcher::run() {
  // The pause lets the kernel merge the events of a file that is written continuously.
  constexpr std::chrono::microseconds pause{500};
  pthread_setname_np(pthread_self(), "osprey-watcher");
  while (!waitReadable({closing_.descriptor()}, pause)) {
    waitReadable({inotify_.get(), closing_.descriptor()}, std::nullopt);
    const std::scoped_lock lock{mutex_};
    readEvents();
  }
}

void FolderWatcher::readEvents() {
  std::array<char, 1U << 16U> events;  // NOLINT(*-member-init)
  const ssize_t count = read(inotify_.get(), events.data(), events.size());
  std::set<std::string> written;
  inotify_event event{};
  for (std::size_t at = 0; std::cmp_less(at, count); at += sizeof event + event.len) {
    std::memcpy(&event, &events.at(at), sizeof event);
    changes_.namesChanged |= (event.mask & (IN_Q_OVERFLOW | IN_ISDIR)) != 0;
    const auto folder = folders_.find(event.wd);
    if (folder == folders_.end() || event.len == 0) continue;
    const std::string path = folder->second + &events.at(at + sizeof event);
    if (!belongsToLog(path)) continue;
    if ((event.mask & IN_MODIFY) != 0) {
      written.insert(path);
    } else {
      changes_.namesChanged = true;
      if ((event.mask & (IN_CREATE | IN_MOVED_TO)) != 0) noteArrival(path);
    }
  }
  for (const std::string& path : written) noteWrite(path);
  if (changes_.namesChanged || !changes_.writes.empty()) changed_.set();
}

bool FolderWatcher::belongsToLog(const std::string& path) const {
  const auto isLog = [this](const std::string& log) {
    return logs_.contains(log) || patterns_->match(log);
  };
  if (isLog(path) || isLog(std::string{withoutCompression(path)})) return true;
  const std::optional<RotatedName> rotated = parseRotatedName(namePart(path));
  return rotated && isLog(std::string{folderPart(path)} + rotated->log);
}

void FolderWatcher::noteWrite(const std::string& path) {
  ObservedWrite& write = changes_.writes[path];
  const std::optional<InputFile> file = describeFile(path);
  if (!file || write.shrank) return;
  write.shrank = file->id == write.id && file->size < write.size;
  if (!write.shrank) write = {file->id, file->size, Steady::now()};
}

void FolderWatcher::noteArrival(const std::string& path) {
  changes_.arrivals.push_back(path);
  const std::optional<InputFile> file = describeFile(path);
  if (!file || !file->regular || !mayKeepUnreadOpen()) return;
  try {
    std::error_code gone;
    const std::string target = file->link ? std::filesystem::canonical(path, gone).string() : path;
    if (SharedDescriptor opened = openFile(target, file->id))
      changes_.opened.push_back({target, file->id, std::move(opened), patterns_->match(path)});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the task tries again, and reports it
  }
}

}  // namespace osprey::detail::follow
