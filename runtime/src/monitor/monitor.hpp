// Reads a job's board now and then, and turns its counts into rates and a history.
#pragma once

#include <deque>
#include <mutex>

#include "monitor/snapshot.hpp"

namespace osprey::detail {

/// Any thread may call it. It has no clock: each call is told the time.
class Monitor {
 public:
  struct Point {
    Timestamp time;
    double readPerSecond;
    double writtenPerSecond;
    std::optional<Duration> watermarkLag;
  };

  struct Moment {
    Timestamp time = std::chrono::system_clock::now();
    std::chrono::steady_clock::time_point steady = std::chrono::steady_clock::now();
  };

  /// How often `record` is to be called.
  static constexpr std::chrono::seconds interval{1};

  Snapshot look(std::shared_ptr<const Deployment> deployment, Moment now);
  /// As `look`, and remembers it.
  Snapshot record(std::shared_ptr<const Deployment> deployment, Moment now);
  /// The last ten minutes, oldest first.
  [[nodiscard]] std::deque<Point> history() const;

 private:
  struct Past {
    std::chrono::steady_clock::time_point time;
    Readout reading;
  };

  struct Stillness {
    Timestamp watermark;
    std::uint64_t read;
    Duration lasted;
  };

  void read(std::shared_ptr<const Deployment> deployment, Moment now);
  [[nodiscard]] Snapshot describe(Moment now) const;

  mutable std::mutex mutex_;  // guards the rest
  std::shared_ptr<const Deployment> deployment_;
  Readout raw_;     // as the board had it last
  Readout totals_;  // the same, had it never been put back
  std::deque<Past> window_;
  Stillness still_{};
  std::deque<Point> history_;
};

}  // namespace osprey::detail
