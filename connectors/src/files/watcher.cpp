#include "files/watcher.hpp"

#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <osprey/config/error.hpp>

namespace osprey::detail {

Watcher::Watcher()
    : notices_{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)},
      timer_{timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)},
      both_{epoll_create1(EPOLL_CLOEXEC)} {
  if (!notices_ || !timer_ || !both_) throw Error{"cannot watch files: " + lastError().message()};
  constexpr itimerspec eachSecond{.it_interval = {1, 0}, .it_value = {1, 0}};
  timerfd_settime(timer_.get(), 0, &eachSecond, nullptr);
  epoll_event readable{.events = EPOLLIN, .data = {}};
  epoll_ctl(both_.get(), EPOLL_CTL_ADD, notices_.get(), &readable);
  epoll_ctl(both_.get(), EPOLL_CTL_ADD, timer_.get(), &readable);
}

void Watcher::watchFolder(const std::string& path) const {
  inotify_add_watch(notices_.get(), path.c_str(), IN_CREATE | IN_MOVE | IN_DELETE | IN_ONLYDIR);
}

int Watcher::watchFile(int descriptor) const {
  const std::string path = "/proc/self/fd/" + std::to_string(descriptor);
  return inotify_add_watch(notices_.get(), path.c_str(), IN_MODIFY);
}

void Watcher::forget(int watch) const { inotify_rm_watch(notices_.get(), watch); }

bool Watcher::takeEvents() const {
  std::uint64_t ticks = 0;
  bool moved = read(timer_.get(), &ticks, sizeof ticks) > 0;
  std::array<char, 4096> events;  // NOLINT(*-member-init)
  const ssize_t count = read(notices_.get(), events.data(), events.size());
  inotify_event event{};
  for (std::size_t at = 0; std::cmp_less(at, count); at += sizeof event + event.len) {
    std::memcpy(&event, &events.at(at), sizeof event);
    moved |= (event.mask & (IN_MODIFY | IN_IGNORED)) == 0;
  }
  return moved;
}

}  // namespace osprey::detail
