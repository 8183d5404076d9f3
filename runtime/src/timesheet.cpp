#include <osprey/runtime/timesheet.hpp>

namespace osprey::detail {
namespace {

thread_local Timesheet* ownTimesheet = nullptr;

}  // namespace

Timesheet::Timesheet(Account work, Stopwatch& idle, Stopwatch& blocked,
                     const Instruments* instruments)
    : running_{work}, idle_{&idle}, blocked_{&blocked}, instruments_{instruments} {
  work.time->start(coarseNow());
  ownTimesheet = this;
}

Timesheet::~Timesheet() {
  ownTimesheet = nullptr;
  running_.time->stop(coarseNow());
}

Timesheet* Timesheet::ofThisThread() { return ownTimesheet; }

Timesheet::Spell Timesheet::idle() {
  return {ownTimesheet, {ownTimesheet == nullptr ? nullptr : ownTimesheet->idle_}};
}

Timesheet::Spell Timesheet::blocked() {
  return {ownTimesheet, {ownTimesheet == nullptr ? nullptr : ownTimesheet->blocked_}};
}

}  // namespace osprey::detail
