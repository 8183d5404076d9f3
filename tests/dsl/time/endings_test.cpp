// What happens to watermarks, timers and result times when an input ends or falls silent.
#include "script.hpp"

namespace endings_test {

using namespace test;
using osprey::Environment;
using osprey::Inlet;
using osprey::Timestamp;
using osprey::TriggerContext;
using Times = osprey::StreamProducer<Ms>;

int oneKey(Ms /*record*/) { return 0; }

osprey::KeyedStreamProducer<int, Ms> timed(Environment& env, std::vector<Ms> times) {
  return env.from(std::move(times)).eventTime(at, osprey::ascending()).groupByKey(oneKey);
}

/// Gives the event time of each record.
struct Stamps {
  struct State {};
  static void process(Ms /*record*/, State& /*state*/, osprey::KeyContext<int, Ms>& context) {
    context.push(msOf(context.time()));
  }
};

template <class Pane>
Times valuesOf(const osprey::StreamProducer<Pane>& panes) {
  return panes.map(
      [](const Pane& pane) { return static_cast<Ms>(pane.value) * (pane.retraction ? -1 : 1); });
}

TEST_CASE("a window that has ended does not end the time of an idle input beside it") {
  Environment env;
  const Inlet<Ms> quiet;
  const Inlet<Ms> brief;
  const Times counts = valuesOf(env.from(brief)
                                    .eventTime(at, osprey::ascending())
                                    .groupByKey(oneKey)
                                    .window(osprey::tumbling(10ms))
                                    .count());
  const auto panes = counts.merge(env.from(quiet).eventTime(at, osprey::ascending().idleAfter(5ms)))
                         .groupByKey(oneKey)
                         .window(osprey::tumbling(5ms))
                         .name("second")
                         .count()
                         .collect();
  osprey::Job job = env.start();
  brief.push(1);
  brief.push(21);
  brief.close();
  waitUntil([&] { return job.metrics().at("second").recordsOut == 1; });
  waitUntil([&] { return job.metrics().at("second").recordsIn == 2; });
  quiet.push(1000);
  quiet.close();
  CHECK(job.wait().at("second").recordsDropped == 0);
  CHECK(panes.get().size() == 3);
}

TEST_CASE("an input is idle even if another keeps the task from ever sleeping") {
  Environment env;
  const Inlet<Ms> quiet;
  const auto busy = env.generate(std::numeric_limits<Ms>::max(),
                                 [](std::uint64_t i) { return static_cast<Ms>(i / 1000); });
  busy.merge(env.from(quiet))
      .peek([](Ms) { std::this_thread::yield(); })
      .eventTime(at, osprey::ascending().idleAfter(50ms))
      .groupByKey(oneKey)
      .window(osprey::tumbling(1ms))
      .name("count")
      .count()
      .forEach([](const auto&) {});
  const osprey::Job job = env.start();
  waitUntil([&] { return job.metrics().at("count").recordsOut > 0; });
  CHECK(job.metrics().at("count").recordsDropped == 0);
}

TEST_CASE("the retraction of a session that has grown is not late for the next window") {
  for (const int batch : {1, 1024}) {
    Environment env{osprey::Config{}.set("osprey.batch.size", batch)};
    const auto panes = timed(env, {0, 1, 9, 17, 25})
                           .window(osprey::sessions(10ms))
                           .trigger(osprey::atWatermark().early(osprey::everyCount(2)))
                           .accumulation(osprey::Accumulation::Retracting)
                           .count();
    const auto totals = valuesOf(valuesOf(panes)
                                     .handlesRetractions()
                                     .groupByKey(oneKey)
                                     .window(osprey::tumbling(2ms))
                                     .aggregate(osprey::sum()))
                            .collect();
    env.execute();
    CHECK(totals.get() == std::vector<Ms>{0, 0, 5});
  }
}

/// A pane every 10 ms of event time.
struct Periodic {
  struct State {
    bool started = false;
  };
  static bool onRecord(Ms /*record*/, State& state, TriggerContext& context) {
    if (!std::exchange(state.started, true)) context.setTimer(context.time() + 10ms);
    return false;
  }
  static bool onTimer(Timestamp time, State& /*state*/, TriggerContext& context) {
    context.setTimer(time + 10ms);
    return true;
  }
};

TEST_CASE("a trigger's timer can set the next, until the input ends") {
  Environment env;
  const auto counts =
      valuesOf(
          timed(env, {0, 12, 13, 25}).window(osprey::globalWindow()).trigger(Periodic{}).count())
          .collect();
  env.execute();
  CHECK(counts.get() == std::vector<Ms>{2, 4, 4});
}

TEST_CASE("panes of global and count windows have the times of their records") {
  for (const int batch : {1, 1024}) {
    Environment env{withParallelism(2).set("osprey.batch.size", batch)};
    const auto stampsOf = [](const auto& windowed) {
      return valuesOf(windowed.count()).groupByKey(oneKey).template process<Ms>(Stamps{}).collect();
    };
    const auto records = timed(env, {1, 5, 9});
    const auto global = stampsOf(records.window(osprey::globalWindow())
                                     .trigger(osprey::atWatermark().early(osprey::everyCount(2))));
    const auto counted = stampsOf(valuesOf(records.window(osprey::tumbling(4ms)).count())
                                      .groupByKey(oneKey)
                                      .window(osprey::countWindow(2)));
    env.execute();
    CHECK(global.get() == std::vector<Ms>{5, 9});
    CHECK(counted.get() == std::vector<Ms>{7, 11});
  }
}

struct Ticker {
  struct State {};
  using Context = osprey::KeyContext<int, Ms>;
  static void process(Ms /*record*/, State& /*state*/, Context& context) {
    context.setTimer(at(10));
  }
  static void processOther(Ms /*record*/, State& /*state*/, Context& /*context*/) {}
  static void onTimer(Timestamp time, State& /*state*/, Context& context) {
    context.push(msOf(time));
    context.setTimer(time + 10ms);
  }
};

TEST_CASE("a repeating timer goes as far whichever input ends first") {
  for (const bool shortFirst : {false, true}) {
    Environment env;
    const std::array<Inlet<Ms>, 2> inlets;
    const auto other =
        env.from(inlets[1]).eventTime(at, osprey::ascending()).groupByKey([](Ms) { return 1; });
    const auto ticks = env.from(inlets[0])
                           .eventTime(at, osprey::ascending())
                           .groupByKey(oneKey)
                           .process<Ms>(other, Ticker{})
                           .collect();
    osprey::Job job = env.start();
    inlets[0].push(1);
    inlets[1].push(35);
    inlets.at(shortFirst ? 0 : 1).close();
    std::this_thread::sleep_for(20ms);
    job.stop();
    job.wait();
    CHECK(ticks.get() == std::vector<Ms>{10, 20, 30, 40});
  }
}

TEST_CASE("a state that a timer brings back expires again") {
  struct Counter {
    using State = Ms;
    static void process(Ms time, Ms& /*calls*/, osprey::KeyContext<int, Ms>& context) {
      if (time > 0) return;
      for (const Ms due : {20, 25, 40}) context.setTimer(at(due));
    }
    static void onTimer(Timestamp /*time*/, Ms& calls, osprey::KeyContext<int, Ms>& context) {
      context.push(++calls);
    }
  };
  Environment env;
  const auto calls = timed(env, {0}).stateTtl(10ms).process<Ms>(Counter{}).collect();
  env.execute();
  CHECK(calls.get() == std::vector<Ms>{1, 2, 1});
}

TEST_CASE("a far booking stands on an agenda once, however often a near one displaces it") {
  osprey::detail::TimerWheel<int> agenda;
  osprey::detail::TimerHandle booking;
  int entries = 0;
  const auto takeNext = [&] {
    const Timestamp time = agenda.next().value_or(Timestamp{});
    for (auto left = agenda.takeNext().size(); left > 0; --left)
      entries += booking.take(time) ? 1 : 1000;
  };
  for (Ms near = 0; near < 100; ++near) {
    agenda.schedule(booking, at(1000), 0);
    agenda.schedule(booking, at(near), 0);
    takeNext();
  }
  agenda.schedule(booking, at(1000), 0);
  takeNext();
  CHECK(entries == 101);
}

}  // namespace endings_test
