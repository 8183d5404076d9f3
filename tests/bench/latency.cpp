// The delay of records through one keyed shuffle, from the time at which each was due to be sent.
// A source that falls behind thus counts against the engine.
//
//   latency RATE SECONDS [-D bare=true] [-D busy=true]
//
// The source first sends 100,000 records a second for SECONDS, so that a JVM which runs the same
// job has compiled it. It then pauses for a second, and sends RATE a second for 1.25 times SECONDS,
// of which the last SECONDS are measured. The percentiles are in milliseconds.
// With `bare` the records go nowhere, so the delay is that of waking from a sleep on this machine.
// With `busy` the source does not sleep, and sends to one task, so that each has a core of two.
#include <algorithm>
#include <charconv>
#include <iostream>
#include <osprey/osprey.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
/// By the index of the record.
using Times = std::vector<Clock::time_point>;

constexpr std::int64_t warmUpRate = 100'000;
constexpr std::int64_t keys = 1000;

class Paced {
 public:
  using Output = std::int64_t;

  Paced(std::int64_t warmUp, std::int64_t rate, bool sleeps, Times& scheduled)
      : warmUp_{warmUp}, rate_{rate}, sleeps_{sleeps}, scheduled_{&scheduled} {}

  template <class Out>
  osprey::Poll next(Out& out) {
    if (next_ == 0) origin_ = Clock::now();
    if (next_ == warmUp_) {
      origin_ = Clock::now() + 1s;
      first_ = next_;
      pace_ = rate_;
    }
    const auto due = origin_ + ((next_ - first_) * std::chrono::nanoseconds{1s} / pace_);
    if (Clock::now() < due) {
      out.flush();
      if (sleeps_) std::this_thread::sleep_until(due);
      while (Clock::now() < due) {
      }
    }
    (*scheduled_)[next_] = due;
    out.push(next_);
    return ++next_ < std::ssize(*scheduled_) ? osprey::Poll::More : osprey::Poll::Done;
  }

 private:
  std::int64_t warmUp_;
  std::int64_t rate_;
  bool sleeps_;
  Times* scheduled_;
  std::int64_t next_ = 0;
  // Record `first_` is due at `origin_`, and `pace_` more in each second from then.
  std::int64_t first_ = 0;
  std::int64_t pace_ = warmUpRate;
  Clock::time_point origin_;
};

/// Stands in for the whole job.
struct Bare {
  Times* arrived;

  static void flush() {}
  void push(std::int64_t index) const { (*arrived)[index] = Clock::now(); }
};

std::int64_t argument(const osprey::Environment& env, std::size_t index) {
  const std::string_view text = env.args().size() == 2 ? env.args()[index] : std::string_view{};
  const char* last = std::to_address(text.end());
  int value = 0;
  if (std::from_chars(std::to_address(text.begin()), last, value).ptr != last || value <= 0) {
    throw osprey::UsageError{"usage: latency RATE SECONDS, both whole numbers above zero"};
  }
  return value;
}

void report(const Times& scheduled, const Times& arrived, std::size_t measured) {
  std::vector<Clock::duration> delays;
  for (std::size_t i = arrived.size() - measured; i < arrived.size(); ++i) {
    delays.push_back(arrived[i] - scheduled[i]);
  }
  if (std::ranges::count(arrived, Clock::time_point{}) > 0) {
    throw osprey::Error{"a record did not arrive"};
  }
  std::ranges::sort(delays);
  const auto at = [&](std::size_t thousandths) {
    return delays[measured * thousandths / 1000] / 1.0ms;
  };
  std::cout << "p50=" << at(500) << " p99=" << at(990) << " p99.9=" << at(999) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return osprey::run(argc, argv, [](osprey::Environment& env) {
    const std::int64_t rate = argument(env, 0);
    const std::int64_t seconds = argument(env, 1);
    const std::int64_t warmUp = warmUpRate * seconds;
    const std::int64_t measured = rate * seconds;
    Times scheduled(warmUp + (measured / 4) + measured);
    Times arrived(scheduled.size());
    const bool isBusy = env.config().get("busy", false);
    Paced source{warmUp, rate, !isBusy, scheduled};
    const Bare sink{&arrived};
    if (env.config().get("bare", false)) {
      env.from(std::vector{source}).forEach([sink](Paced alone) {
        while (alone.next(sink) == osprey::Poll::More) {
        }
      });
    } else {
      env.from(source)
          .groupByKey([](std::int64_t index) { return index % keys; })
          .forEach([sink](std::int64_t index) { sink.push(index); })
          .parallelism(isBusy ? 1 : 2);
    }
    env.execute();
    report(scheduled, arrived, measured);
  });
}
