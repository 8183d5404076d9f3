// `mapAsync`: order, limits, failures, event time and checkpoints.
#include <mutex>
#include <numeric>
#include <random>

#include "recovery/runs.hpp"

namespace async_test {

using namespace test;
using osprey::Completion;
using osprey::Environment;
using osprey::Timestamp;

std::vector<int> numbersBelow(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Keeps the calls that a job makes, for the test to end.
class Calls {
 public:
  auto starter() {
    return [this](int number, Completion<int> done) {
      const std::scoped_lock lock{mutex_};
      open_.emplace_back(number, std::move(done));
      mostOpen = std::max(mostOpen.load(), open_.size());
      ++started;
    };
  }

  /// Ends the open call at this index, if there is any, with its own number.
  void end(std::size_t index) {
    const std::scoped_lock lock{mutex_};
    if (open_.empty()) return;
    const auto call = open_.begin() + static_cast<std::ptrdiff_t>(index % open_.size());
    call->second.set(call->first);
    open_.erase(call);
  }

  /// Ends calls in a random order, until the thread is destroyed.
  std::jthread endAtRandom(unsigned seed) {
    return std::jthread{[this, seed](const std::stop_token& stop) {
      for (std::mt19937 random{seed}; !stop.stop_requested(); std::this_thread::yield())
        end(random());
    }};
  }

  std::atomic<std::size_t> started = 0;
  std::atomic<std::size_t> mostOpen = 0;

 private:
  std::mutex mutex_;
  std::vector<std::pair<int, Completion<int>>> open_;
};

TEST_CASE("results keep the order of their records, with no more than inFlight calls open") {
  Calls calls;
  const std::jthread server = calls.endAtRandom(1);
  Environment env{withParallelism(1)};
  const auto results =
      env.from(numbersBelow(3000)).mapAsync<int>(calls.starter(), {.inFlight = 7}).collect();
  env.execute();
  CHECK(results.get() == numbersBelow(3000));
  CHECK(calls.mostOpen <= 7);
}

TEST_CASE("unordered results leave as they come, with no more input to wake the task") {
  for (const bool chaining : {true, false}) {
    Calls calls;
    Environment env{withParallelism(1).set("osprey.chaining", chaining)};
    const osprey::Inlet<int> inlet;
    const auto results =
        env.from(inlet).mapAsync<int>(calls.starter(), {.ordered = false}).collect().name("out");
    osprey::Job job = env.start();
    for (const int number : {0, 1, 2}) inlet.push(number);
    waitUntil([&] { return calls.started == 3; });
    for (std::size_t ended = 1; ended <= 3; ++ended) {
      calls.end(3 - ended);
      waitUntil([&] { return job.metrics().at("out").recordsIn == ended; });
    }
    job.stop();
    job.wait();
    CHECK(results.get() == std::vector{2, 1, 0});
  }
}

TEST_CASE("a result has its record's time, and no watermark passes it") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Calls calls;
    const std::jthread server = calls.endAtRandom(seed);
    Environment env{withParallelism(1 + (seed % 3))
                        .set("osprey.batch.size", seed < 6 ? 4 : 1024)
                        .set("osprey.chaining", seed % 4 < 2)};
    const auto timeOf = [](int number) { return Timestamp{1ms * number}; };
    const osprey::Async options{.inFlight = 30, .ordered = seed % 2 == 0};
    const auto sums = env.from(numbersBelow(1000))
                          .eventTime(timeOf, osprey::ascending())
                          .shuffle()
                          .mapAsync<int>(calls.starter(), options)
                          .windowAll(osprey::tumbling(10ms))
                          .aggregate(osprey::sum())
                          .map([](const auto& pane) { return static_cast<int>(pane.value); })
                          .collect();
    env.execute();
    std::vector<int> expected = numbersBelow(100);
    for (int& window : expected) window = (100 * window) + 45;
    CHECK(sums.get() == expected);
  }
}

TEST_CASE("a call that fails, throws, times out or is dropped fails the job, unless that is read") {
  std::vector<Completion<int>> forgotten;
  const auto call = [&](int number, const Completion<int>& done) {
    if (number == 0) done.fail("refused");
    if (number == 1) throw std::runtime_error{"thrown"};
    if (number == 2) forgotten.push_back(done);
    if (number == 4) done.skip();
    if (number >= 4) done.set(number);
    if (number == 5) done.fail("too late to count");
  };
  const std::vector<std::string> causes{"refused", "thrown", "no result for 50ms", "was destroyed"};
  for (int number = 0; number < 4; ++number) {
    Environment env{withParallelism(1)};
    env.from(std::vector{number}).mapAsync<int>(call, {.timeout = 50ms}).name("ask").print();
    CHECK_REFUSED(env.execute(), causes[number].c_str());
  }

  Environment env{withParallelism(1)};
  const auto asked = env.from(numbersBelow(6)).mapAsync<int>(call, {.timeout = 50ms});
  const auto results = asked.collect();
  const auto failures = asked.failures().collect();
  env.execute();
  CHECK(results.get() == std::vector{5});
  REQUIRE(failures.get().size() == 4);
  for (const auto& [number, message] : failures.get()) CHECK(contains(message, causes[number]));
}

TEST_CASE("wrong options are refused") {
  for (const osprey::Async options : {osprey::Async{.inFlight = 0}, {.timeout = 0s}}) {
    Calls calls;
    Environment env;
    env.from(numbersBelow(1)).mapAsync<int>(calls.starter(), options).name("ask").print();
    CHECK_REFUSED(env.execute(), "ask");
    CHECK(calls.started == 0);
  }
}

TEST_CASE("the sources pause while calls are slow") {
  Calls calls;
  Environment env{withParallelism(1)};
  env.generate(10'000'000, [](std::uint64_t number) { return static_cast<int>(number); })
      .name("numbers")
      .mapAsync<int>(calls.starter(), {.timeout = 300ms})
      .print();
  osprey::Job job = env.start();
  CHECK_REFUSED(job.wait(), "no result");
  CHECK(calls.started == 100);
  // The source may fill its channel before it sees the backlog. Without the pause, the step would
  // take 65,536 records before it blocks.
  CHECK(job.metrics().at("numbers").recordsOut < 65'536);
}

TEST_CASE("a checkpoint does not wait for calls, and a resumed job makes them again") {
  Runs runs;
  const auto run = [&](Calls& calls, std::size_t tasks) {
    Environment env{runs.config.set("osprey.parallelism", tasks)};
    env.generate(50, [](std::uint64_t number) { return static_cast<int>(number); })
        .name("numbers")
        .mapAsync<int>(calls.starter(), {.inFlight = 10})
        .name("ask")
        .to(osprey::writeLines(runs.path("out")))
        .name("out");
    return env.start();
  };
  Calls hanging;
  osprey::Job first = run(hanging, 1);
  waitUntil([&] { return hanging.started == 10; });
  hanging.end(0);
  hanging.end(3);
  waitUntil([&] { return hanging.started == 12; });
  static_cast<void>(first.savepoint());
  first.stop();
  CHECK(first.wait().suspended);
  CHECK(runs.read("out") == "0\n");
  hanging.end(0);  // this completion has outlived its job

  Calls quick;
  const std::jthread server = quick.endAtRandom(1);
  run(quick, 3).wait();
  CHECK(quick.started == 49);
  Strings expected;
  for (const int number : numbersBelow(50)) expected.push_back(std::to_string(number));
  CHECK(linesOf(runs.read("out")) == sorted(expected));
}

/// Two asynchronous steps, and then the sum of each 10 ms. A record is its own time.
struct TwoSteps {
  TwoSteps(Runs& runs, std::size_t tasks) : env{runs.config.set("osprey.parallelism", tasks)} {
    env.from(inlet)
        .shuffle()
        .eventTime([](int number) { return Timestamp{1ms * number}; }, osprey::ascending())
        .name("times")
        .mapAsync<int>(first.starter())
        .name("first")
        .mapAsync<int>(second.starter())
        .name("second")
        .windowAll(osprey::tumbling(10ms))
        .aggregate(osprey::sum())
        .name("sums")
        .map([](const auto& pane) { return pane.value; })
        .to(osprey::writeLines(runs.path("out")))
        .name("out");
  }

  osprey::Inlet<int> inlet;
  Calls first;
  Calls second;
  Environment env;
};

/// Stops a job whose two tasks are far apart. One has the call for 200 open in the second step,
/// behind the watermark 100. The other has the calls for 10 and 20 open in the first step.
void suspendWithOneTaskAhead(Runs& runs) {
  TwoSteps steps{runs, 2};
  osprey::Job job = steps.env.start();
  for (std::size_t pushed = 0; const int number : {100, 10, 200, 20}) {
    steps.inlet.push(number);  // the tasks take the records in turns
    ++pushed;
    waitUntil([&] { return steps.first.started == pushed; });
  }
  steps.first.end(0);
  waitUntil([&] { return steps.second.started == 1; });
  steps.second.end(0);
  steps.first.end(1);
  waitUntil([&] { return steps.second.started == 2; });
  waitUntil([&] { return job.metrics().at("second").recordsOut == 1; });
  job.stop();
  REQUIRE(job.wait().suspended);
}

TEST_CASE("after a rescale, a call from a task that was ahead makes no other record late") {
  Runs runs;
  suspendWithOneTaskAhead(runs);

  TwoSteps steps{runs, 1};
  osprey::Job job = steps.env.start();
  SUBCASE("if it ends before the others come") {
    waitUntil([&] { return steps.second.started == 1; });
    steps.second.end(0);
    waitUntil([&] { return job.metrics().at("second").recordsOut == 1; });
  }
  const std::jthread firstServer = steps.first.endAtRandom(1);
  SUBCASE("if the others wait behind it") {
    waitUntil([&] { return steps.second.started == 3; });
  }
  const std::jthread secondServer = steps.second.endAtRandom(2);
  steps.inlet.push(30);
  steps.inlet.close();
  job.wait();
  CHECK(linesOf(runs.read("out")) == sorted(Strings{"10", "20", "30", "100", "200"}));
}

}  // namespace async_test
