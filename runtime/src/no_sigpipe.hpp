// Holds SIGPIPE back for one thread alone, since its handling belongs to the program.
#pragma once

#include <csignal>

namespace osprey::detail {

class NoSigpipe {
 public:
  NoSigpipe() noexcept {
    sigemptyset(&signal_);
    sigaddset(&signal_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signal_, &before_);
  }
  NoSigpipe(const NoSigpipe&) = delete;
  NoSigpipe& operator=(const NoSigpipe&) = delete;
  ~NoSigpipe() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// Call it after a write that may have raised the signal.
  void discard() const noexcept {
    constexpr timespec noWait{};
    sigtimedwait(&signal_, nullptr, &noWait);
  }

 private:
  sigset_t signal_{};
  sigset_t before_{};
};

}  // namespace osprey::detail
