#include "tasks/pacer.hpp"

namespace osprey::detail {

Pacer::Pacer(std::vector<Pulse*> pulses, Duration delay)
    : pulses_{std::move(pulses)}, delay_{delay}, thread_{[this] { run(); }} {}

Pacer::~Pacer() {
  closing_ = true;
  closed_.set();
  armed_ = true;
  armed_.notify_one();
}

void Pacer::arm(Pulse& pulse) {
  pulse.lower();
  if (!armed_.exchange(true)) armed_.notify_one();
}

void Pacer::run() {
  while (!closing_) {
    armed_.wait(false);
    waitReadable({closed_.descriptor()}, delay_);
    // In this order, a pulse that is lowered now is either raised below or arms the next round.
    armed_ = false;
    for (Pulse* pulse : pulses_) pulse->raise();
  }
}

}  // namespace osprey::detail
