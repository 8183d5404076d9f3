// Where a task's time goes: to one of its operators, to waiting for input, or to waiting for room.
#pragma once

#include <atomic>
#include <ctime>
#include <osprey/runtime/time.hpp>

namespace osprey::detail {

/// The kernel's tick, which is the same in every process. It moves only every few milliseconds, so
/// that short calls are in effect sampled, and it costs a quarter of what the fine clock does.
inline Duration coarseNow() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

/// One thread runs it. Any process may read it, even while that thread is stuck in a call.
class Stopwatch {
 public:
  void start(Duration now) { word_.store(load() - (2 * now.count()) + 1, relaxed); }
  void stop(Duration now) { word_.store(load() + (2 * now.count()) - 1, relaxed); }
  /// Also stops it.
  void set(Duration total) { word_.store(2 * total.count(), relaxed); }

  [[nodiscard]] Duration read() const {
    const Duration::rep word = load();
    return word % 2 == 0 ? Duration{word / 2} : Duration{(word - 1) / 2} + coarseNow();
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;
  [[nodiscard]] Duration::rep load() const { return word_.load(relaxed); }

  // Twice the total. While it runs, it is odd and lacks the time of day. So one word says it all.
  std::atomic<Duration::rep> word_ = 0;
};

class Instruments;
using MetricCell = std::atomic<double>;

/// What a task can spend time on.
struct Account {
  Stopwatch* time;
  /// For an operator: where its own metrics go.
  MetricCell* cells = nullptr;
};

/// For one thread. Exactly one account runs, from when it is made until it goes.
class Timesheet {
 public:
  /// While it lives, time goes to its account. It does nothing on a thread that has no timesheet.
  class [[nodiscard]] Spell {
   public:
    Spell(Timesheet* sheet, Account account)
        : sheet_{sheet}, before_{sheet == nullptr ? account : sheet->turnTo(account)} {}
    Spell(const Spell&) = delete;
    Spell& operator=(const Spell&) = delete;
    ~Spell() {
      if (sheet_ != nullptr) sheet_->turnTo(before_);
    }

   private:
    Timesheet* sheet_;
    Account before_;
  };

  /// `work` gets the time that goes to nothing else. The arguments must outlive it.
  Timesheet(Account work, Stopwatch& idle, Stopwatch& blocked, const Instruments* instruments);
  Timesheet(const Timesheet&) = delete;
  Timesheet& operator=(const Timesheet&) = delete;
  ~Timesheet();

  /// Null unless this is a task's thread.
  static Timesheet* ofThisThread();
  static Spell idle();
  static Spell blocked();

  /// Those of the operator at work, if these are its job's instruments.
  [[nodiscard]] MetricCell* cellsOf(const Instruments* instruments) const {
    return instruments == instruments_ ? running_.cells : nullptr;
  }

 private:
  Account turnTo(Account next) {
    const Account before = running_;
    if (next.time != before.time) {
      const Duration now = coarseNow();
      before.time->stop(now);
      next.time->start(now);
    }
    running_ = next;
    return before;
  }

  Account running_;
  Stopwatch* idle_;
  Stopwatch* blocked_;
  const Instruments* instruments_;
};

}  // namespace osprey::detail
