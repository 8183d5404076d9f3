#include "monitor/monitor.hpp"

namespace osprey::detail {
namespace {

constexpr std::size_t windowReadings = 5;
constexpr std::size_t historyPoints = 600;

/// Prometheus would take a counter that goes back a little for one that has started again.
Counts ratchet(const Counts& total, const Counts& before, const Counts& now) {
  Counts next = now;
  const auto raise = [&](auto member) {
    next.*member = total.*member + (std::max(now.*member, before.*member) - before.*member);
  };
  for (const auto count :
       {&Counts::in, &Counts::out, &Counts::dropped, &Counts::bad, &Counts::aside})
    raise(count);
  for (const auto time : {&Counts::busy, &Counts::idle, &Counts::blocked}) raise(time);
  return next;
}

Rates ratesOf(const Counts& from, const Counts& to, Duration span) {
  if (span <= Duration::zero()) return {};
  const auto perSecond = [&](auto count) {
    return static_cast<double>(to.*count - from.*count) / secondsIn(span);
  };
  const auto share = [&](auto time) {
    return std::min(1.0, secondsIn(to.*time - from.*time) / secondsIn(span));
  };
  return {perSecond(&Counts::in),      perSecond(&Counts::out), perSecond(&Counts::aside),
          perSecond(&Counts::dropped), perSecond(&Counts::bad), share(&Counts::busy),
          share(&Counts::idle),        share(&Counts::blocked)};
}

}  // namespace

Snapshot Monitor::look(std::shared_ptr<const Deployment> deployment, Moment now) {
  const std::scoped_lock lock{mutex_};
  read(std::move(deployment), now);
  return describe(now);
}

Snapshot Monitor::record(std::shared_ptr<const Deployment> deployment, Moment now) {
  const std::scoped_lock lock{mutex_};
  read(std::move(deployment), now);
  Snapshot snapshot = describe(now);
  if (snapshot.span == Duration::zero()) return snapshot;

  const std::optional<TaskId> behind = snapshot.furthestBehind();
  const Timestamp watermark = behind ? snapshot.at(*behind).counts.watermark : Timestamp::max();
  const TaskView ends = snapshot.ends();
  if (!behind || watermark != still_.watermark) still_ = {watermark, ends.counts.out, {}};
  if (std::exchange(still_.read, ends.counts.out) != ends.counts.out)
    still_.lasted += now.steady - window_.back().time;

  history_.push_back({now.time, ends.rates.out, ends.rates.in, snapshot.lagOf(watermark)});
  if (history_.size() > historyPoints) history_.pop_front();
  window_.push_back({now.steady, totals_});
  if (window_.size() > windowReadings) window_.pop_front();
  return snapshot;
}

std::deque<Monitor::Point> Monitor::history() const {
  const std::scoped_lock lock{mutex_};
  return history_;
}

void Monitor::read(std::shared_ptr<const Deployment> deployment, Moment now) {
  Readout reading = deployment->read();
  if (deployment != deployment_) {
    deployment_ = std::move(deployment);
    totals_ = raw_ = reading;
    window_ = {{now.steady, reading}};
  }
  for (std::size_t component = 0; component < reading.size(); ++component) {
    for (std::size_t task = 0; task < reading[component].size(); ++task) {
      Counts& total = totals_[component][task];
      total = ratchet(total, raw_[component][task], reading[component][task]);
    }
  }
  raw_ = std::move(reading);
}

Snapshot Monitor::describe(Moment now) const {
  const Past& from = window_.front();
  Snapshot snapshot{deployment_, now.time, now.steady - from.time};
  snapshot.watermarkStill = still_.lasted;
  for (std::size_t component = 0; component < totals_.size(); ++component) {
    std::vector<TaskView>& tasks = snapshot.tasks.emplace_back();
    for (std::size_t task = 0; task < totals_[component].size(); ++task) {
      const Counts& counts = totals_[component][task];
      tasks.push_back({counts, ratesOf(from.reading[component][task], counts, snapshot.span)});
    }
  }
  return snapshot;
}

}  // namespace osprey::detail
