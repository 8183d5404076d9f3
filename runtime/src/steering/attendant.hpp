// Stands between a job and the person who started the program: signals in, progress out.
#pragma once

#include <functional>
#include <thread>

#include "steering/desk.hpp"
#include "steering/progress.hpp"
#include "steering/signals.hpp"

namespace osprey::detail {

/// Calls the desk and the functions from a thread of its own, until it is destroyed.
class Attendant {
 public:
  Attendant(const Settings& settings, Desk& desk, std::function<Totals()> totals,
            std::function<void()> beforeAbort);
  Attendant(const Attendant&) = delete;
  Attendant& operator=(const Attendant&) = delete;
  ~Attendant();

 private:
  void run();
  /// `how` is what would abort it.
  void end(Ending ending, int signal, std::string_view how) const;

  bool showProgress_;
  Ending onStop_;
  Desk* desk_;
  std::function<Totals()> totals_;
  std::function<void()> beforeAbort_;
  Event dismissed_;
  Signals signals_;
  std::jthread thread_;
};

}  // namespace osprey::detail
