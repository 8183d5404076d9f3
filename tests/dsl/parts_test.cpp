// A user's own spouts, bolts and sinks.
#include <osprey/osprey.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace parts_test {

using osprey::Collector;
using osprey::Configurer;
using osprey::Environment;
using osprey::Poll;
using osprey::TaskContext;
using Strings = std::vector<std::string>;

/// Each task counts down from `countdown.from`, and is idle between records.
struct Countdown {
  using Output = int;
  int left = 0;
  int offset = 0;
  bool rested = false;

  void configure(Configurer& configurer) {
    configurer.name("countdown").splittable();
    left = configurer.config().get("countdown.from", 2);
  }
  void setup(const TaskContext& task) { offset = 10 * static_cast<int>(task.index()); }
  Poll next(Collector<int>& out) {
    rested = !rested;
    if (!rested) return Poll::Idle;
    out.push(offset + left);
    return --left > 0 ? Poll::More : Poll::Done;
  }
};

struct Diary {
  Strings* calls;
  int failAt = -1;

  void setup(const TaskContext& task) const { calls->push_back("setup " + task.name()); }
  void write(int record) const {
    if (record == failAt) throw std::runtime_error{"disk full"};
    calls->push_back("write " + std::to_string(record));
  }
  void flush() const { calls->emplace_back("flush"); }
  [[nodiscard]] int prepare() const { return static_cast<int>(calls->size()); }
  void commit(int prepared) const { calls->push_back("commit " + std::to_string(prepared)); }
  void teardown() const { calls->emplace_back("teardown"); }
};

static_assert(osprey::Spout<Countdown> && osprey::Sink<Diary, int> &&
              !osprey::Sink<Diary, Strings>);

TEST_CASE("a spout is configured once, and each task has its own copy") {
  Environment env{test::withParallelism(2).set("countdown.from", 3)};
  const auto numbers = env.from(Countdown{}).collect();
  CHECK(env.execute().at("countdown").parallelism == 2);
  CHECK(test::sorted(numbers.get()) == std::vector{1, 2, 3, 11, 12, 13});
}

TEST_CASE("a sink is flushed when its input pauses, and commits at the end") {
  Environment env;
  Strings calls;
  env.from(Countdown{}).to(Diary{&calls}).name("diary");
  env.execute();
  CHECK(calls ==
        Strings{"setup diary", "write 2", "flush", "write 1", "flush", "commit 5", "teardown"});
}

TEST_CASE("after a failure a part is torn down, and commits nothing") {
  Environment env;
  Strings calls;
  env.from(Countdown{}).to(Diary{&calls, 1}).name("diary");
  CHECK_REFUSED(env.execute(), "diary failed: disk full");
  CHECK(calls == Strings{"setup diary", "write 2", "flush", "teardown"});
}

TEST_CASE("a failure in setup or teardown fails the job, and a wrong setting stays a wrong call") {
  struct Picky {
    bool atStart;
    void setup(const TaskContext& task) const {
      if (atStart) static_cast<void>(task.config().get<int>("port"));
    }
    static void write(int /*record*/) {}
    static void teardown() { throw std::runtime_error{"cannot close"}; }
  };
  Environment early;
  early.from({1}).to(Picky{true});
  CHECK_THROWS_WITH_AS(early.execute(), doctest::Contains("port is required"), osprey::UsageError);
  Environment late;
  late.from({1}).to(Picky{false});
  CHECK_REFUSED(late.execute(), "SinkProducer_2 failed: cannot close");
}

/// Holds its records until the next tick, or the end.
struct Holder {
  std::vector<int> held;

  static void configure(Configurer& configurer) { configurer.tickEvery(2ms); }
  void process(int record, Collector<int>& /*out*/) { held.push_back(record); }
  void tick(Collector<int>& out) {
    for (const int record : std::exchange(held, {})) out.push(record);
  }
  static void finish(Collector<int>& out) { out.push(100); }
};

TEST_CASE("a bolt ticks while its input is silent, chained or not, and finishes at the end") {
  for (const bool chaining : {true, false}) {
    Environment env{osprey::Config{}.set("osprey.chaining", chaining)};
    const osprey::Inlet<int> inlet;
    std::atomic<int> sum = 0;
    env.from(inlet).transform<int>(Holder{}).forEach([&](int record) { sum += record; });
    osprey::Job job = env.start();
    inlet.push(7);
    test::waitUntil([&] { return sum == 7; });
    inlet.close();
    job.wait();
    CHECK(sum == 107);
  }
}

TEST_CASE("a bolt ticks while the spout that it is chained to loops") {
  struct Looping {
    using Output = int;
    static Poll next(Collector<int>& out) {
      out.push(7);
      while (!out.stopping()) out.flush();
      return Poll::Done;
    }
  };
  Environment env;
  std::atomic<int> first = 0;
  env.from(Looping{}).transform<int>(Holder{}).forEach([&](int record) { first += record; });
  const osprey::Job job = env.start();
  test::waitUntil([&] { return first != 0; });
  CHECK(first == 7);
}

TEST_CASE("what a failure has cut short cannot be collected") {
  Environment env;
  const auto numbers = env.from({1, 2})
                           .map([](int n) { return n < 2 ? n : throw std::runtime_error{"two"}; })
                           .collect();
  CHECK_REFUSED(env.execute(), "two");
  CHECK_REFUSED(numbers.get(), "without an error");
}

TEST_CASE("a sink ticks while its input is silent") {
  struct Ticking {
    std::atomic<int>* ticks;
    static void configure(Configurer& configurer) { configurer.tickEvery(1ms); }
    static void write(int /*record*/) {}
    void tick() const { ++*ticks; }
  };
  Environment env;
  std::atomic<int> ticks = 0;
  env.from(osprey::Inlet<int>{1}).to(Ticking{&ticks});
  const osprey::Job job = env.start();
  test::waitUntil([&] { return ticks >= 3; });
  CHECK(ticks >= 3);
}

TEST_CASE("a flush that outlasts the batch delay is not followed by one for each record") {
  struct Slow {
    int* flushes;
    static void write(std::uint64_t /*record*/) {}
    void flush() const {
      ++*flushes;
      std::this_thread::sleep_for(30ms);
    }
  };
  Environment env{osprey::Config{}.set("osprey.batch.delay", 10ms)};
  int flushes = 0;
  env.generate(300, std::identity{}).to(Slow{&flushes});
  env.execute();
  CHECK(flushes < 100);
}

TEST_CASE("a spout hears which of its states a checkpoint has stored") {
  struct Counting {
    using Output = int;
    std::vector<int>* stored;
    int state = 0;

    Poll next(Collector<int>& out) {
      out.push(++state);
      return state < 5 ? Poll::More : Poll::Done;
    }
    void acknowledge(const int& saved) const { stored->push_back(saved); }
  };
  const test::Folder folder;
  Environment env{osprey::Config{}
                      .set("osprey.checkpoint.dir", folder.path("state"))
                      .set("osprey.checkpoint.interval", 1h)};
  std::vector<int> stored;
  const auto numbers = env.from(Counting{&stored}).collect();
  env.execute();
  CHECK(stored == std::vector{0, 5});
}

TEST_CASE("a tick loses no record while a slow step further down its chain is at work") {
  struct Ticker {
    int count = 0;
    const osprey::TaskContext* task = nullptr;

    static void configure(osprey::Configurer& configurer) { configurer.tickEvery(1ms); }
    void setup(const osprey::TaskContext& context) { task = &context; }
    static void process(int /*number*/, osprey::Collector<int>& /*out*/) {}
    void tick(osprey::Collector<int>& out) { count < 50 ? out.push(count++) : task->stopJob(); }
  };
  osprey::Environment env{osprey::Config{}.set("osprey.batch.delay", 1ms)};
  const auto seen = env.from(osprey::Inlet<int>{})
                        .transform<int>(Ticker{})
                        .map([](int number) { return number; })
                        .peek([](int /*number*/) { std::this_thread::sleep_for(3ms); })
                        .collect();
  env.execute();
  const auto all = std::views::iota(0, 50);
  CHECK(seen.get() == std::vector<int>(all.begin(), all.end()));
}

}  // namespace parts_test
