#include "tasks/flush_timer.hpp"

namespace osprey::detail {

FlushTimer::FlushTimer(std::vector<FlushFlag*> flushFlags, Duration delay, bool keepsRunning)
    : flushFlags_{std::move(flushFlags)},
      delay_{delay},
      keepsRunning_{keepsRunning},
      thread_{[this] { run(); }} {}

FlushTimer::~FlushTimer() {
  closing_ = true;
  closed_.set();
  armed_ = true;
  armed_.notify_one();
}

void FlushTimer::arm(FlushFlag& flushFlag) {
  flushFlag.clear();
  if (!armed_.exchange(true)) armed_.notify_one();
}

void FlushTimer::run() {
  while (!closing_) {
    armed_.wait(false);
    waitReadable({closed_.descriptor()}, delay_);
    // `armed_` is cleared first. So a flag that a task clears now is either set below, or arms the
    // next round.
    armed_ = keepsRunning_;
    for (FlushFlag* flushFlag : flushFlags_) flushFlag->set();
  }
}

}  // namespace osprey::detail
