#include "signals.hpp"

#include <atomic>
#include <cerrno>

namespace osprey::detail {
namespace {

constexpr std::array stopSignals{SIGINT, SIGTERM};

// A handler can reach nothing but a global. Only `osprey::run` gets here, never an embedded job.
std::atomic<const Event*> awaited = nullptr;
std::atomic<std::chrono::nanoseconds> firstCame{};

/// `timeout` and some supervisors signal the process and then its group, and mean it once.
constexpr std::chrono::milliseconds echo{200};

void onSignal(int number) {
  const int savedErrno = errno;
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  if (awaited != nullptr) firstCame = now;
  if (const Event* event = awaited.exchange(nullptr)) {
    event->set();
  } else if (now - firstCame.load() > echo) {
    static_cast<void>(std::signal(number, SIG_DFL));
    static_cast<void>(std::raise(number));
  }
  errno = savedErrno;
}

}  // namespace

StopSignals::StopSignals(const Event& event) {
  awaited = &event;
  struct sigaction action{};
  action.sa_handler = onSignal;
  action.sa_flags = SA_RESTART;  // so that the user's own reads and writes are not cut short
  for (std::size_t i = 0; i < stopSignals.size(); ++i) {
    sigaction(stopSignals.at(i), &action, &previous_.at(i));
  }
}

StopSignals::~StopSignals() {
  for (std::size_t i = 0; i < stopSignals.size(); ++i) {
    sigaction(stopSignals.at(i), &previous_.at(i), nullptr);
  }
  awaited = nullptr;
}

}  // namespace osprey::detail
