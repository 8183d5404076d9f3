// Stands between a job and the person who started the program: signals in, progress out.
#pragma once

#include <functional>
#include <thread>

#include "progress.hpp"
#include "signals.hpp"

namespace osprey::detail {

/// Calls `stop` and `totals` from a thread of its own, until it is destroyed.
class Attendant {
 public:
  Attendant(bool showProgress, std::function<void()> stop, std::function<Totals()> totals);
  Attendant(const Attendant&) = delete;
  Attendant& operator=(const Attendant&) = delete;
  ~Attendant();

 private:
  void run();

  bool showProgress_;
  std::function<void()> stop_;
  std::function<Totals()> totals_;
  Event signalled_;
  Event dismissed_;
  StopSignals signals_{signalled_};
  std::jthread thread_;
};

}  // namespace osprey::detail
