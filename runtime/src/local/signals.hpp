// Turns Ctrl-C and SIGTERM into an event, for as long as a job runs.
#pragma once

#include <array>
#include <csignal>
#include <osprey/runtime/event.hpp>

namespace osprey::detail {

/// The first signal sets the event, and the second ends the process. Only one may exist at a time.
class StopSignals {
 public:
  explicit StopSignals(const Event& event);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  /// Puts back the handlers that were there before.
  ~StopSignals();

 private:
  std::array<struct sigaction, 2> previous_{};
};

}  // namespace osprey::detail
