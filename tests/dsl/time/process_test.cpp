// Keyed state and timers.
#include "script.hpp"

namespace process_test {

using namespace test;
using osprey::Environment;
using osprey::TestStream;
using osprey::Timestamp;
using Strings = std::vector<std::string>;
using Context = osprey::KeyContext<char, std::string>;

struct Beat {
  char key;
  Ms time;
};

osprey::KeyedStreamProducer<char, Beat> timed(const osprey::StreamProducer<Beat>& beats,
                                              osprey::Duration delay = {}) {
  return beats.eventTime([](const Beat& beat) { return at(beat.time); }, osprey::outOfOrder(delay))
      .groupByKey(&Beat::key);
}

std::string note(char key, Timestamp time) { return key + std::to_string(msOf(time)); }

struct Silence {
  using State = Timestamp;

  static void process(const Beat& /*beat*/, Timestamp& deadline, Context& context) {
    context.cancelTimer(std::exchange(deadline, context.time() + 10ms));
    context.setTimer(deadline);
  }
  static void onTimer(Timestamp time, Timestamp& /*deadline*/, Context& context) {
    context.push(note(context.key(), time));
    context.clearState();
  }
};

TEST_CASE("a timer falls between the same two records at any batch size") {
  for (const int batch : {1, 1024}) {
    Environment env{withParallelism(2).set("osprey.batch.size", batch)};
    const std::vector<Beat> beats{{'a', 0}, {'a', 5}, {'b', 15}, {'a', 16}, {'b', 20}};
    const auto alerts = timed(env.from(beats)).process<std::string>(Silence{}).collect();
    env.execute();
    CHECK(sorted(alerts.get()) == Strings{"a15", "a26", "b30"});
  }
}

TEST_CASE("a quiet key's timer fires with no more input") {
  Environment env{withParallelism(3)};
  const osprey::Inlet<Beat> inlet;
  const auto alerts =
      timed(env.from(inlet)).process<std::string>(Silence{}).collect().name("alerts");
  const osprey::Job job = env.start();
  inlet.push({'a', 1});
  inlet.push({'b', 25});
  waitUntil([&] { return job.metrics().at("alerts").recordsIn > 0; });
  CHECK(job.metrics().at("alerts").recordsIn == 1);
}

/// Each timer sets the next, for ever.
struct Metronome {
  struct State {};

  static void process(const Beat& beat, State& /*state*/, Context& context) {
    if (beat.time > 0) return;
    context.setTimer(at(10));
    context.setProcessingTimer(100ms);
  }
  static void onTimer(Timestamp time, State& /*state*/, Context& context) {
    context.push(note('e', time));
    context.setTimer(time + 10ms);
  }
  static void onProcessingTimer(Timestamp time, State& /*state*/, Context& context) {
    context.push(note('p', time));
    context.setProcessingTimer(100ms);
  }
};

TEST_CASE("timers that repeat follow a TestStream, and end with the input") {
  Environment env;
  const auto script = TestStream<Beat>{}
                          .add({'a', 0}, at(0))
                          .advanceProcessingTime(99ms)
                          .advanceWatermark(at(10))
                          .advanceProcessingTime(51ms)
                          .add({'a', 25}, at(25));
  const auto calls =
      env.from(script).groupByKey(&Beat::key).process<std::string>(Metronome{}).collect();
  env.execute();
  CHECK(calls.get() == Strings{"e10", "p100", "p250", "e20", "e30"});
}

TEST_CASE("a processing timer fires by the real clock while the input is silent") {
  struct Reminder {
    struct State {};
    static void process(const Beat& /*beat*/, State& /*state*/, Context& context) {
      context.setProcessingTimer(5ms);
    }
    static void onProcessingTimer(Timestamp time, State& /*state*/, Context& context) {
      context.push(context.processingTime() >= time ? "due" : "early");
    }
  };
  for (const int tasks : {1, 2}) {
    Environment env{withParallelism(tasks)};
    const osprey::Inlet<Beat> inlet;
    const auto calls = env.from(inlet)
                           .groupByKey(&Beat::key)
                           .process<std::string>(Reminder{})
                           .collect()
                           .name("calls");
    osprey::Job job = env.start();
    inlet.push({'a', 0});
    waitUntil([&] { return job.metrics().at("calls").recordsIn > 0; });
    job.stop();
    job.wait();
    CHECK(calls.get() == Strings{"due"});
  }
}

struct Interleave {
  using State = std::string;

  static void process(const Beat& beat, std::string& seen, Context& context) {
    seen += note('L', at(beat.time));
    context.setTimer(at(beat.time + 2));
  }
  static void processOther(Ms time, std::string& seen, Context& /*context*/) {
    seen += note('R', at(time));
  }
  static void onTimer(Timestamp time, std::string& seen, Context& context) {
    context.push(seen += note('T', time));
  }
};

TEST_CASE("inTimeOrder gives the records of both inputs, and the timers, by time") {
  for (const int batch : {1, 1024}) {
    Environment env{withParallelism(2).set("osprey.batch.size", batch)};
    const auto left = timed(env.from(std::vector<Beat>{{'a', 5}, {'a', 1}, {'a', 20}}), 5ms);
    const auto right = env.from(std::vector<Ms>{5, 2, 8})
                           .eventTime(at, osprey::outOfOrder(5ms))
                           .groupByKey([](Ms) { return 'a'; });
    const auto seen = left.inTimeOrder().process<std::string>(right, Interleave{}).collect();
    env.execute();
    CHECK(seen.get().back() == "L1R2T3L5R5T7R8L20T22");
  }
}

TEST_CASE("inTimeOrder sorts the records of one time by what it is given, and then by arrival") {
  Environment env;
  const auto seen =
      env.from(std::vector<std::string>{"2b", "1c", "2a!", "1a", "2a"})
          .eventTime([](const std::string& text) { return at(text[0]); }, osprey::outOfOrder(5ms))
          .groupByKey([](const std::string&) { return 0; })
          .inTimeOrder([](const std::string& text) { return text[1]; })
          .map(std::identity{})
          .collect();
  env.execute();
  CHECK(seen.get() == std::vector<std::string>{"1a", "1c", "2a!", "2a", "2b"});
}

struct Prefixed {
  struct State {};
  using Shared = std::string;
  using Context = osprey::KeyContext<char, std::string, Shared>;

  static void onBroadcast(char letter, std::string& prefix) { prefix += letter; }
  static void process(const Beat& /*beat*/, State& /*state*/, Context& context) {
    context.setTimer(context.time());
  }
  static void onTimer(Timestamp /*time*/, State& /*state*/, Context& context) {
    context.push(context.shared() + context.key());
  }
};

TEST_CASE("a broadcast reaches every task, and its silence does not hold the watermark back") {
  Environment env{withParallelism(3)};
  const osprey::Inlet<Beat> beats;
  const osprey::Inlet<char> control;
  const auto seen = timed(env.from(beats))
                        .process<std::string>(env.from(control).broadcast(), Prefixed{})
                        .name("prefixed")
                        .collect();
  osprey::Job job = env.start();
  control.push('>');
  waitUntil([&] { return job.metrics().at("prefixed").recordsIn == 3; });
  for (const char key : {'a', 'b', 'c', 'd'}) beats.push({key, 1});
  waitUntil([&] { return job.metrics().at("prefixed").recordsOut == 4; });
  job.stop();
  job.wait();
  CHECK(sorted(seen.get()) == Strings{">a", ">b", ">c", ">d"});
}

TEST_CASE("state expires by event time, and distinct starts afresh after its time") {
  Environment env;
  const auto keyed =
      timed(env.from(std::vector<Beat>{{'a', 0}, {'a', 9}, {'a', 10}, {'a', 18}, {'a', 28}}));
  const auto counts = keyed.stateTtl(10ms)
                          .mapWithState(0, [](int& count, const Beat&) { return ++count; })
                          .collect();
  const auto firsts = keyed.distinct(10ms).map(&Beat::time).collect();
  env.execute();
  CHECK(counts.get() == std::vector{1, 2, 3, 4, 1});
  CHECK(firsts.get() == std::vector<Ms>{0, 10, 28});
}

TEST_CASE("with no event time, state is freed by the clock") {
  struct Keeper {
    using State = std::shared_ptr<int>;
    static void process(State token, State& kept, osprey::KeyContext<int, int>& context) {
      kept = std::move(token);
      context.push(1);
    }
  };
  Environment env;
  const osprey::Inlet<Keeper::State> inlet;
  env.from(inlet)
      .groupByKey([](const auto&) { return 0; })
      .stateTtl(20ms)
      .process<int>(Keeper{})
      .name("keeper")
      .forEach([](int) {});
  const osprey::Job job = env.start();
  const auto token = std::make_shared<int>();
  inlet.push(token);
  waitUntil([&] { return token.use_count() == 1; });
  waitUntil([&] { return job.metrics().at("keeper").recordsOut == 1; });
  CHECK(job.metrics().at("keeper").recordsIn == 1);
}

TEST_CASE("what cannot work is refused") {
  const auto plan = [](auto step) {
    Environment env;
    step(env.from(std::vector<Beat>{}).groupByKey(&Beat::key)).name("step").print();
    return env.explain();
  };
  CHECK_REFUSED(
      plan([](const auto& keyed) { return keyed.template process<std::string>(Silence{}); }),
      "step needs event time");
  CHECK_REFUSED(plan([](const auto& keyed) { return keyed.inTimeOrder().map(&Beat::time); }),
                "step needs event time");
  CHECK_REFUSED(plan([](const auto& keyed) { return keyed.stateTtl(1s).map(&Beat::time); }),
                "step follows stateTtl");
  CHECK_REFUSED(plan([](const auto& keyed) { return keyed.distinct(0s); }),
                "step: the time of distinct is 0s");
}

}  // namespace process_test
