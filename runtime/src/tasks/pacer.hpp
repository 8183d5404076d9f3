// The clock that keeps a trickle of records from waiting for a full batch.
#pragma once

#include <osprey/runtime/event.hpp>
#include <osprey/runtime/pulse.hpp>
#include <thread>
#include <vector>

namespace osprey::detail {

/// Raises every pulse within `delay` of one being lowered. It sleeps while none is.
class Pacer {
 public:
  /// The pulses must outlive the pacer.
  Pacer(std::vector<Pulse*> pulses, Duration delay);
  Pacer(const Pacer&) = delete;
  Pacer& operator=(const Pacer&) = delete;
  ~Pacer();

  /// Lowers the pulse. For the thread of its task.
  void arm(Pulse& pulse);

 private:
  void run();

  std::vector<Pulse*> pulses_;
  Duration delay_;
  std::atomic<bool> armed_ = false;
  std::atomic<bool> closing_ = false;
  Event closed_;
  std::jthread thread_;
};

}  // namespace osprey::detail
