#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <osprey/runtime/descriptor.hpp>
#include <thread>

namespace osprey::detail {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::error_code lastError() { return {errno, std::generic_category()}; }

// The signal is held back for this thread alone, since its handling belongs to the program.
std::error_code writeAll(int descriptor, std::string_view bytes) noexcept {
  sigset_t pipeSignal;
  sigset_t before;
  sigemptyset(&pipeSignal);
  sigaddset(&pipeSignal, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipeSignal, &before);

  std::error_code error;
  while (!bytes.empty() && !error) {
    if (const ssize_t count = write(descriptor, bytes.data(), bytes.size()); count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = descriptor, .events = POLLOUT, .revents = 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      error = lastError();
    }
  }

  constexpr timespec noWait{};
  if (error == std::errc::broken_pipe) sigtimedwait(&pipeSignal, nullptr, &noWait);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

std::error_code takeLock(int descriptor) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 3s;
  while (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return lastError();
    if (std::chrono::steady_clock::now() > deadline)
      return make_error_code(std::errc::device_or_resource_busy);
    std::this_thread::sleep_for(2ms);
  }
  return {};
}

}  // namespace osprey::detail
