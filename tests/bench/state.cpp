// The benchmarks of large state, on the public API. docs/performance.md defines them.
//
//   state pauses KEYS SECONDS [flags]   delays while 1% of the keys change, with checkpoints on
//   state random KEYS RECORDS [flags]   the time for records with uniformly random keys
//   state OPERATOR KEYS 0 [flags]       runs that operator on ever-new keys
#include <algorithm>
#include <fstream>
#include <iostream>
#include <osprey/osprey.hpp>
#include <thread>

#include "checksum.hpp"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Number = std::uint64_t;
using State = std::array<Number, 8>;

Number bytesWritten() {
  std::ifstream counts{"/proc/self/io"};
  std::string name;
  Number bytes = 0;
  while (counts >> name >> bytes && name != "wchar:") continue;
  return bytes;
}

struct Touch {
  Number key;
  /// When the record was due. It is the epoch while the keys are being added.
  Clock::duration due;
};

/// Gives each key once, and rests for two checkpoints. It then gives random keys of one in a
/// hundred, at a steady rate.
struct Touches {
  using Output = Touch;
  static constexpr Number perSecond = 100'000;
  static constexpr auto rest = 7s;

  Number keys;
  Number records;
  Number* written;
  Number state = 0;
  Clock::time_point start{};
  const osprey::TaskContext* task = nullptr;

  static void configure(osprey::Configurer& configurer) { configurer.name("touches"); }
  void setup(const osprey::TaskContext& context) { task = &context; }

  osprey::Poll next(osprey::Collector<Touch>& out) {
    if (state < keys) {
      out.push({state++, {}});
      return osprey::Poll::More;
    }
    if (state >= keys + records) {
      if (start != Clock::time_point{}) *written = bytesWritten() - *written;
      start = {};
      task->stopJob();
      return osprey::Poll::Idle;
    }
    if (start == Clock::time_point{}) start = Clock::now() + rest;
    if (Clock::now() < start - 100ms) return osprey::Poll::Idle;
    if (state == keys) *written = bytesWritten();
    const auto due = start + std::chrono::nanoseconds{(state - keys) * (1'000'000'000 / perSecond)};
    if (Clock::now() < due) {
      out.flush();
      std::this_thread::sleep_until(due);
    }
    out.push({bench::mix(state++) % (keys / 100) * 100, due.time_since_epoch()});
    return osprey::Poll::More;
  }
};

void pauses(osprey::Environment& env, Number keys, Number seconds) {
  Number written = 0;
  std::vector<Clock::duration> delays;
  env.from(Touches{keys, seconds * Touches::perSecond, &written})
      .groupByKey(&Touch::key)
      .mapWithState(State{},
                    [](State& state, Touch touch) {
                      ++state[touch.key % state.size()];
                      return touch.due;
                    })
      .name("states")
      .filter([](Clock::duration due) { return due != Clock::duration{}; })
      .forEach(
          [&](Clock::duration due) { delays.push_back(Clock::now().time_since_epoch() - due); });
  const Clock::time_point start = Clock::now();
  const osprey::RunReport report = env.execute();
  std::cout << "seconds=" << (Clock::now() - start) / 1.0s;
  Number live = 0;
  for (const osprey::TaskReport& task : report.at("states").tasks) live += task.stateBytes;
  std::cout << " live=" << live << " written=" << written;
  std::ranges::sort(delays);
  if (!delays.empty()) {
    std::cout << " p50=" << delays[delays.size() / 2] / 1.0ms
              << " p99=" << delays[delays.size() * 99 / 100] / 1.0ms
              << " max=" << delays.back() / 1.0ms;
  }
  std::cout << '\n';
}

void randomKeys(osprey::Environment& env, Number keys, Number records) {
  bench::Checksum checksum;
  env.generate(records, [keys](Number index) { return bench::mix(index) % keys; })
      .groupByKey(std::identity{})
      .mapWithState(State{},
                    [](State& state, Number key) {
                      const Number count = ++state.front();
                      for (Number i = 1; i < state.size(); ++i)
                        state[i] = bench::mix(key + count + i);
                      return bench::Row{key, count};
                    })
      .filter([](const bench::Row& row) { return row.b % 4 == 0; })
      .forEach([&](const bench::Row& row) { checksum.add(row); });
  const Clock::time_point start = Clock::now();
  env.execute();
  checksum.report(std::cout, Clock::now() - start);
}

/// A key's first record sets a timer for far ahead. Its second cancels that, and frees the key.
struct Cancels {
  using State = std::optional<osprey::Timestamp>;
  using Context = osprey::KeyContext<Number, Number>;

  static void process(Number /*index*/, State& due, Context& context) {
    if (!due) return context.setTimer(due.emplace(context.time() + 8760h));
    context.cancelTimer(*due);
    context.clearState();
  }
  static void onTimer(osprey::Timestamp /*time*/, State& /*due*/, Context& /*context*/) {}
};

/// Each key has two records, half a second apart. There are 200,000 keys in a second of event time.
void soak(osprey::Environment& env, const std::string& name, Number keys) {
  constexpr Number run = 100'000;
  const auto keyed =
      env.generate(2 * keys, std::identity{})
          .eventTime([](Number index) { return osprey::Timestamp{2500ns * index}; },
                     osprey::ascending())
          .groupByKey([](Number index) { return (index / (2 * run) * run) + (index % run); });
  const auto drop = [](const auto& stream) { stream.forEach([](const auto& /*result*/) {}); };
  const auto count = [](Number& seen, Number /*index*/) { return ++seen; };
  if (name == "mapWithState") return drop(keyed.stateTtl(1s).mapWithState(Number{0}, count));
  if (name == "process") return drop(keyed.process<Number>(Cancels{}));
  if (name == "distinct") return drop(keyed.distinct(1s));
  if (name == "inTimeOrder") return drop(keyed.inTimeOrder().distinct(1s));
  if (name == "tumbling")
    return drop(keyed.window(osprey::tumbling(1s)).allowedLateness(1s).count());
  if (name == "sliding") return drop(keyed.window(osprey::sliding(1s, 500ms)).count());
  if (name == "sessions") return drop(keyed.window(osprey::sessions(1s)).count());
  if (name == "countWindow")
    return drop(keyed.stateTtl(1s).window(osprey::countWindow(3, 1)).count());
  if (name == "join") return drop(keyed.join(keyed, osprey::tumbling(1s)));
  if (name == "intervalJoin") return drop(keyed.intervalJoin(keyed, -1s, 1s));
  throw osprey::UsageError{"there is no benchmark '" + name + "'"};
}

}  // namespace

int main(int argc, char** argv) {
  return osprey::run(argc, argv, [](osprey::Environment& env) {
    if (env.args().size() != 3) throw osprey::UsageError{"usage: state BENCHMARK KEYS AMOUNT"};
    const std::string& name = env.args()[0];
    const Number keys = std::stoull(env.args()[1]);
    const Number amount = std::stoull(env.args()[2]);
    if (name == "pauses") return pauses(env, keys, amount);
    name == "random" ? randomKeys(env, keys, amount) : soak(env, name, keys);
  });
}
