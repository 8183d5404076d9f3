// `advanceWhenIdle`: event time moves on in silence, and only then.
#include "script.hpp"

namespace silence_test {

using namespace test;
using osprey::Environment;
using Counts = std::vector<std::pair<Ms, std::int64_t>>;

auto countsOf(const osprey::StreamProducer<Ms>& times, osprey::Duration window,
              osprey::Duration silence) {
  return times.eventTime(at, osprey::ascending().advanceWhenIdle(silence))
      .windowAll(osprey::tumbling(window))
      .count()
      .map([](const auto& pane) {
        return std::pair{msOf(pane.window.start), static_cast<std::int64_t>(pane.value)};
      })
      .collect()
      .name("counts");
}

TEST_CASE("after the silence, event time moves on as fast as the clock") {
  for (const auto clock : {69s, 71s}) {
    Environment env;
    const auto script =
        osprey::TestStream<Ms>{}.add(1, at(1)).advanceProcessingTime(clock).add(2, at(2));
    const auto counts = countsOf(env.from(script), 1min, 10s);
    env.execute();
    CHECK(counts.get() == Counts{{0, clock == 69s ? 2 : 1}});
  }
}

TEST_CASE("the last window closes while the source is quiet") {
  for (const bool chaining : {true, false}) {
    Environment env{withParallelism(2).set("osprey.chaining", chaining)};
    const osprey::Inlet<Ms> inlet;
    const auto counts = countsOf(env.from(inlet), 100ms, 50ms);
    osprey::Job job = env.start();
    for (const std::uint64_t round : {1, 2}) {
      inlet.push(static_cast<Ms>(round) * 3'600'000);
      waitUntil([&] { return job.metrics().at("counts").recordsIn == round; });
    }
    job.stop();
    job.wait();
    CHECK(counts.get() == Counts{{3'600'000, 1}, {7'200'000, 1}});
  }
}

/// Gives the times 0 to 3, and is `Idle` for half a second after the first.
struct CutOff {
  using Output = Ms;
  using Steady = std::chrono::steady_clock;

  Ms count = 0;
  Steady::time_point lost{};

  static void configure(osprey::Configurer& configurer) { configurer.endless(); }
  [[nodiscard]] Steady::time_point caughtUpAt() const { return lost; }

  osprey::Poll next(osprey::Collector<Ms>& out) {
    if (count == 0) lost = Steady::now();
    if (count == 1 && Steady::now() < lost + 500ms) return osprey::Poll::Idle;
    out.push(count);
    return ++count < 4 ? osprey::Poll::More : osprey::Poll::Done;
  }
};

TEST_CASE("a source that has lost its server is not silent") {
  Environment env;
  const auto counts = countsOf(env.from(CutOff{}), 10ms, 10ms);
  env.execute();
  CHECK(counts.get() == Counts{{0, 4}});
}

TEST_CASE("records that a slow step or a slow call holds up are not taken for silence") {
  const auto slowly = [](Ms time) {
    if (time == 1) std::this_thread::sleep_for(500ms);
    return time;
  };
  for (const bool isAsync : {false, true}) {
    Environment env{withParallelism(1).set("osprey.chaining", false).set("osprey.batch.size", 1)};
    const osprey::Inlet<Ms> inlet;
    std::vector<std::jthread> threads;
    const auto call = [&](Ms time, const osprey::Completion<Ms>& done) {
      threads.emplace_back([=] { done.set(slowly(time)); });
    };
    for (const Ms time : {0, 1, 2, 3}) inlet.push(time);
    const auto times = env.from(inlet);
    const auto counts = isAsync ? countsOf(times.mapAsync<Ms>(call), 10ms, 10ms)
                                : countsOf(times.map(slowly), 10ms, 10ms);
    osprey::Job job = env.start();
    waitUntil([&] { return job.metrics().at("counts").recordsIn > 0; });
    job.stop();
    job.wait();
    CHECK(counts.get() == Counts{{0, 4}});
  }
}

}  // namespace silence_test
