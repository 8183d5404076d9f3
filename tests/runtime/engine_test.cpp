// How a running job flows, waits, stops and fails.
#include <sched.h>
#include <sys/time.h>

#include <csignal>
#include <numeric>
#include <osprey/osprey.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace engine_test {

using osprey::Collector;
using osprey::Config;
using osprey::Environment;
using osprey::Poll;
using Number = std::uint64_t;
using Counter = std::atomic<Number>;

constexpr Number practicallyEndless = Number{1} << 62U;

Config unchained(std::size_t tasks) {
  return test::withParallelism(tasks).set("osprey.chaining", false);
}

Number sumThroughAShuffle(Number count, std::size_t tasks) {
  Environment env{unchained(tasks).set("osprey.batch.size", 50)};
  Number sum = 0;
  env.generate(count, std::identity{})
      .groupByKey(std::identity{})
      .map(std::identity{})
      .forEach([&](Number number) { sum += number; });
  env.execute();
  return sum;
}

TEST_CASE("an exception ends a job whose queues are full, and names the operator") {
  Environment env{unchained(2).set("osprey.queue.batches", 1)};
  env.generate(practicallyEndless, std::identity{})
      .shuffle()
      .map([seen = 0](Number number) mutable {
        if (++seen < 3) return number;
        std::this_thread::sleep_for(50ms);
        throw std::out_of_range{"too large"};
      })
      .name("third")
      .forEach([](Number) {});
  try {
    env.execute();
    FAIL("the job ended well");
  } catch (const osprey::Error& error) {
    CHECK(test::contains(error.what(), "third failed in task "));
    CHECK(test::contains(error.what(), " of 2: too large"));
    CHECK_THROWS_AS(std::rethrow_if_nested(error), std::out_of_range);
  }
}

TEST_CASE(
    "in a chain, the operator that threw is named, even if one before it catches everything") {
  Environment env;
  env.generate(practicallyEndless, std::identity{})
      .flatMap<Number>([](Number number, Collector<Number>& out) {
        try {
          out.push(number);
        } catch (...) {  // NOLINT(bugprone-empty-catch): the mistake under test
        }
      })
      .forEach([](Number) { throw 7; })
      .name("culprit");
  CHECK_REFUSED(env.execute(), "culprit failed: an exception of type int");
}

TEST_CASE("a key selector's exception is blamed on the operator that it groups for") {
  Environment env{test::withParallelism(2)};
  env.generate(10, std::identity{})
      .groupByKey([](Number) -> Number { throw std::runtime_error{"no key"}; })
      .map(std::identity{})
      .name("keyed")
      .forEach([](Number) {});
  CHECK_REFUSED(env.execute(), "keyed failed: no key");
}

TEST_CASE("a failure wakes a silent source, and gives no result that waits for the end") {
  Environment env;
  const osprey::Inlet<Number> silent;
  bool counted = false;
  const auto failing =
      env.generate(1, [](Number) -> Number { throw std::runtime_error{"broken"}; });
  env.from(silent).merge(failing).countAll().forEach([&](const auto&) { counted = true; });
  CHECK_REFUSED(env.execute(), "broken");
  CHECK_FALSE(counted);
  CHECK_FALSE(silent.push(1));
}

TEST_CASE("a job that spins passes records on, and sees its end and a failure") {
  for (const bool fails : {false, true}) {
    Environment env{unchained(2).set("osprey.wait", "spin")};
    osprey::Inlet<Number> inlet{4};
    Counter sum = 0;
    env.from(inlet).groupByKey(std::identity{}).forEach([&](Number number) {
      if (number == 0) throw osprey::Error{"zero"};
      sum += number;
    });
    osprey::Job job = env.start();
    for (Number number = 1; number <= 20; ++number) {
      inlet.push(number);
      test::waitUntil([&] { return sum == number * (number + 1) / 2; });
    }
    if (fails) {
      inlet.push(0);
      CHECK_REFUSED(job.wait(), "zero");
    } else {
      inlet.close();
      CHECK_NOTHROW(job.wait());
    }
  }
}

TEST_CASE("a record that holds a resource gives it up once it has been handled") {
  using Lease = std::shared_ptr<int>;
  static_assert(osprey::detail::recordType<std::pair<int, std::string>>.ownsOnlyMemory);
  Environment env{unchained(1)};
  osprey::Inlet<std::pair<int, Lease>> inlet{4};
  env.from(inlet).forEach([](const auto& /*record*/) {});
  osprey::Job job = env.start();
  const Lease lease = std::make_shared<int>();
  inlet.push({1, lease});
  test::waitUntil([&] { return lease.use_count() == 1; });
  inlet.close();
  CHECK_NOTHROW(job.wait());
}

TEST_CASE("a slow sink holds the source back, by bytes") {
  Environment env{unchained(1)};
  Counter made = 0;
  Counter written = 0;
  Number mostInFlight = 0;
  env.generate(practicallyEndless,
               [&](Number) {
                 mostInFlight = std::max(mostInFlight, ++made - written);
                 return std::string(1 << 20, 'x');
               })
      .forEach([&](const std::string&) {
        std::this_thread::sleep_for(2ms);
        ++written;
      });
  osprey::Job job = env.start();
  test::waitUntil([&] { return written > 60; });
  job.stop();
  job.wait();
  CHECK(mostInFlight <= 6);
  CHECK(written == made);
}

TEST_CASE("a stop drains every queue, and ends the aggregations") {
  Environment env{unchained(3)};
  Counter made = 0;
  const auto numbers =
      env.generate(practicallyEndless, [&](Number) { return ++made; }).name("source");
  const auto total = numbers.shuffle().map(std::identity{}).countAll().name("count").collect();
  osprey::Job job = env.start();
  test::waitUntil([&] { return job.metrics().at("count").recordsIn > 10'000; });
  job.stop();
  const osprey::RunReport report = job.wait();
  CHECK(report.stopped);
  CHECK(total.get().at(0).value == made);
  CHECK(report.at("source").recordsOut == made);
  CHECK(report.at("count").recordsIn == made);
  CHECK(report.at("count").recordsOut == 1);
}

TEST_CASE("a trickle is not held back: the source gives a record only when the last has arrived") {
  for (const bool chaining : {true, false}) {
    Environment env{test::withParallelism(2).set("osprey.chaining", chaining)};
    Counter arrived = 0;
    env.from(std::views::iota(Number{0}, Number{5}) | std::views::transform([&](Number i) {
               test::waitUntil([&] { return arrived == i; });
               std::this_thread::sleep_for(100ms);
               return i;
             }))
        .map(std::identity{})
        .groupByKey(std::identity{})
        .map(std::identity{})
        .forEach([&](Number) { ++arrived; });
    env.execute();
    CHECK(arrived == 5);
  }
}

TEST_CASE("a rare record leaves a busy chain while the chain drops all the others") {
  Environment env;
  Counter arrived = 0;
  env.generate(practicallyEndless, std::identity{})
      .filter([](Number number) { return number == 5000; })
      .shuffle()
      .forEach([&](Number number) { arrived = number; });
  const osprey::Job job = env.start();
  test::waitUntil([&] { return arrived != 0; });
  CHECK(arrived == 5000);
}

struct Silent {
  using Output = int;
  Counter* polls;
  Poll next(Collector<int>& /*out*/) const {
    ++*polls;
    return Poll::Idle;
  }
};

TEST_CASE("an idle spout is asked less and less often") {
  Environment env;
  Counter polls = 0;
  env.from(Silent{&polls}).forEach([](int) {});
  osprey::Job job = env.start();
  test::waitUntil([&] { return polls > 20; });
  job.stop();
  const osprey::RunReport report = job.wait();
  CHECK(polls < 10 + report.elapsed / 10ms + 2);
}

TEST_CASE("sixteen tasks a stage finish on one core") {
  cpu_set_t before{};
  cpu_set_t one{};
  REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  CHECK(sumThroughAShuffle(100'000, 16) == Number{100'000} * 99'999 / 2);
  sched_setaffinity(0, sizeof before, &before);
}

TEST_CASE("a signal every millisecond disturbs nothing") {
  struct sigaction interrupting{};
  interrupting.sa_handler = [](int) {};
  sigaction(SIGALRM, &interrupting, nullptr);
  const auto every = [](suseconds_t microseconds) {
    const itimerval timer{{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_REAL, &timer, nullptr);
  };
  // The kernel prefers the main thread, so it must refuse the signal once the tasks have started.
  sigset_t alarm{};
  sigaddset(&alarm, SIGALRM);
  Number sum = 0;
  std::jthread runner{[&] { sum = sumThroughAShuffle(300'000, 3); }};
  pthread_sigmask(SIG_BLOCK, &alarm, nullptr);
  every(1000);
  runner.join();
  every(0);
  pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  CHECK(sum == Number{300'000} * 299'999 / 2);
}

TEST_CASE("two jobs run at once") {
  Number other = 0;
  std::jthread runner{[&] { other = sumThroughAShuffle(50'000, 2); }};
  CHECK(sumThroughAShuffle(60'000, 3) == Number{60'000} * 59'999 / 2);
  runner.join();
  CHECK(other == Number{50'000} * 49'999 / 2);
}

TEST_CASE("a failed job that nobody waits for says so") {
  test::Capture errors{stderr};
  {
    Environment env;
    const osprey::Inlet<int> inlet{1};
    env.from(inlet).forEach([](int) { throw std::runtime_error{"unheard"}; });
    const osprey::Job job = env.start();
    test::waitUntil([&] { return !inlet.push(1); });
  }
  CHECK(test::contains(errors.text(), "unheard"));
}

}  // namespace engine_test
