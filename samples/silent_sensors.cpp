// Prints `sensor last-heard alarm-time` when a sensor is silent for longer than it may be. A
// control stream says how long that is, and can change it while the job runs.
#include <osprey/osprey.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;

struct Reading {
  std::string sensor;
  osprey::Timestamp time;
};

struct Threshold {
  std::string sensor;
  osprey::Duration silence;
};

struct Alert {
  std::string sensor;
  osprey::Timestamp lastHeard;
  osprey::Timestamp time;
};

struct Silence {
  struct State {
    osprey::Timestamp last = osprey::Timestamp::min();
    osprey::Timestamp alarm;
  };
  using Shared = std::map<std::string, osprey::Duration>;
  using Context = osprey::KeyContext<std::string, Alert, Shared>;

  osprey::Duration usual;

  static void onBroadcast(const Threshold& threshold, Shared& thresholds) {
    thresholds[threshold.sensor] = threshold.silence;
  }

  void process(const Reading& reading, State& state, Context& context) const {
    const auto own = context.shared().find(reading.sensor);
    context.cancelTimer(state.alarm);
    state.last = std::max(state.last, reading.time);
    state.alarm = state.last + (own == context.shared().end() ? usual : own->second);
    context.setTimer(state.alarm);
  }

  static void onTimer(osprey::Timestamp time, State& state, Context& context) {
    // The end of the input sets off every timer, and is no sensor's fault.
    if (context.watermark() < osprey::Timestamp::max())
      context.push({context.key(), state.last, time});
    context.clearState();
  }
};

void build(osprey::Environment& env) {
  const osprey::Inlet<Reading> readings;
  const osprey::Inlet<Threshold> thresholds;
  env.from(readings)
      .eventTime(&Reading::time, osprey::ascending())
      .groupByKey(&Reading::sensor)
      .process<Alert>(env.from(thresholds).broadcast(), Silence{env.config().get("silence", 30s)})
      .name("silence")
      .print();
  osprey::Job job = env.start();

  // Two inputs have no order between them. For the same alerts in every run, this waits until the
  // threshold has arrived.
  thresholds.push({"pump", 15s});
  thresholds.close();
  const auto arrived = [](const osprey::OperatorReport& step) {
    return step.recordsIn >= step.parallelism;
  };
  while (!arrived(job.metrics().at("silence")) && !job.metrics().stopped)
    std::this_thread::sleep_for(1ms);

  const osprey::Timestamp start = std::chrono::sys_days{2026y / 3 / 4} + 9h;
  for (auto elapsed = 0s; elapsed <= 2min; elapsed += 10s) {
    readings.push({"boiler", start + elapsed});
    if (elapsed <= 40s) readings.push({"valve", start + elapsed});
    if (elapsed != 20s && elapsed != 30s) readings.push({"pump", start + elapsed});
  }
  readings.close();
  job.wait();
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
