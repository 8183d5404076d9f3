// What event time does where the program has chosen no watermarks, and with times that are wrong.
#include <random>

#include "script.hpp"
#include "support/files.hpp"

namespace defaults_test {

using namespace test;
using osprey::Environment;
using osprey::Timestamp;
using Times = osprey::StreamProducer<Ms>;
using Keyed = osprey::KeyedStreamProducer<Ms, Ms>;
using Rows = std::vector<std::vector<Ms>>;

Keyed byKey(const Times& times) {
  return times.groupByKey([](Ms time) { return time % 3; });
}

/// A source that does not say whether it ends.
Times live(Environment& env, const std::vector<Ms>& times) {
  const osprey::Inlet<Ms> inlet;
  for (const Ms time : times) inlet.push(time);
  inlet.close();
  return env.from(inlet);
}

template <class Window>
auto counted(const Times& timed, Window window) {
  return timed.windowAll(window).name("count");
}

/// Gives the time of each record that none follows for 20 ms.
struct Pauses {
  struct State {
    Timestamp last;
  };
  using Context = osprey::KeyContext<Ms, Ms>;

  static void process(Ms time, State& state, Context& context) {
    context.cancelTimer(state.last + 20ms);
    state.last = at(time);
    context.setTimer(state.last + 20ms);
  }
  static void onTimer(Timestamp /*time*/, State& state, Context& context) {
    context.push(msOf(state.last));
  }
};

/// What several operators make of one stream, each as sorted rows.
std::vector<Rows> answersFor(const std::vector<Ms>& times, std::size_t tasks, bool chosen) {
  Environment env{withParallelism(tasks).set("osprey.batch.size", 7)};
  const Times source = env.from(times);
  const Keyed keyed =
      byKey(chosen ? source.eventTime(at, osprey::outOfOrder(1h)) : source.eventTime(at));
  const Keyed ordered = chosen ? keyed.inTimeOrder() : keyed;
  const auto ofCount = [](const auto& pane) {
    return std::vector<Ms>{pane.key, msOf(pane.window.start), static_cast<Ms>(pane.value)};
  };
  const auto ofGroup = [](const auto& pane) { return pane.value; };
  const auto ofPair = [](const auto& pair) { return std::vector<Ms>{pair.left, pair.right}; };
  const auto withPrevious = [](Ms& last, Ms time) {
    return std::vector<Ms>{std::exchange(last, time), time};
  };
  const std::vector<osprey::Collected<std::vector<Ms>>> results{
      keyed.window(osprey::sliding(30ms, 10ms)).count().map(ofCount).collect(),
      keyed.window(osprey::sessions(9ms)).count().map(ofCount).collect(),
      keyed.intervalJoin(keyed, 1ms, 7ms).map(ofPair).collect(),
      keyed.inTimeOrder().mapWithState(Ms{0}, withPrevious).collect(),
      ordered.window(osprey::countWindow(4)).group().map(ofGroup).collect(),
      ordered.process<Ms>(Pauses{}).map([](Ms time) { return std::vector<Ms>{time}; }).collect()};
  const osprey::RunReport report = env.execute();
  CHECK(report.warnings.empty());
  std::vector<Rows> answers;
  for (const auto& result : results) answers.push_back(sorted(result.get()));
  return answers;
}

TEST_CASE("bounded input in any order gives the answers for the sorted input") {
  for (unsigned seed = 0; seed < 14; seed += stride()) {
    std::mt19937 random{seed};
    std::vector<Ms> times;
    for (Ms time = 0; time < 1000; time += 1 + static_cast<Ms>(random() % 9)) times.push_back(time);
    const std::vector<Rows> expected = answersFor(times, 1, true);
    seed % 2 == 0 ? void(std::ranges::reverse(times)) : void(std::ranges::shuffle(times, random));
    CHECK((answersFor(times, 1 + (seed % 3), false) == expected));
  }
}

TEST_CASE("on input that may not end, a late record fails the job and says what would take it") {
  const auto run = [](const std::function<void(const Times&)>& add) {
    Environment env;
    add(live(env, {1, 2500, 3}).eventTime(at));
    const Capture output{stdout};
    env.execute();
  };
  const char* const advice = "2497ms behind the watermark. Give eventTime outOfOrder(3s)";
  CHECK_REFUSED(
      run([](const Times& timed) { counted(timed, osprey::tumbling(10ms)).count().print(); }),
      advice);
  CHECK_REFUSED(
      run([](const Times& timed) { counted(timed, osprey::sessions(10ms)).count().print(); }),
      advice);
  // Later windows would take it, but the first would lack it.
  CHECK_REFUSED(
      run([](const Times& timed) { counted(timed, osprey::sliding(5s, 1s)).count().print(); }),
      advice);
  CHECK_REFUSED(
      run([](const Times& timed) { byKey(timed).intervalJoin(byKey(timed), 1ms, 7ms).print(); }),
      advice);
  CHECK_REFUSED(
      run([](const Times& timed) { byKey(timed).inTimeOrder().process<Ms>(Pauses{}).print(); }),
      advice);
  CHECK_NOTHROW(
      run([](const Times& timed) { counted(timed, osprey::sliding(5s, 5s)).count().print(); }));
  CHECK_NOTHROW(
      run([](const Times& timed) { counted(timed, osprey::sliding(1ms, 1s)).count().print(); }));
  CHECK_NOTHROW(run([](const Times& timed) {
    counted(timed, osprey::tumbling(10ms)).allowedLateness(1ms).count().print();
  }));
  CHECK_NOTHROW(run([](const Times& timed) {
    const auto windows = counted(timed, osprey::tumbling(10ms));
    windows.count().print();
    windows.dropped().print();
  }));
}

TEST_CASE("with chosen watermarks, the first drop is reported while the job runs") {
  Environment env;
  const osprey::Inlet<Ms> inlet;
  const auto counts =
      counted(env.from(inlet).eventTime(at, osprey::outOfOrder(5ms)), osprey::tumbling(10ms))
          .count()
          .collect();
  Capture errors{stderr};
  const osprey::Job job = env.start();
  for (const Ms time : {1, 50, 3, 4}) inlet.push(time);
  waitUntil([&] { return job.metrics().at("count").recordsDropped == 2; });
  const std::string said = errors.text();
  CHECK(contains(said, "An outOfOrder that is 42ms longer would have taken it"));
  CHECK(std::ranges::count(said, '\n') == 1);
}

TEST_CASE("a time far ahead of the clock moves the watermark only if 16 come in a row") {
  const Ms future = msOf(std::chrono::system_clock::now() + 25h);
  for (const int batch : {1, 5, 1024}) {
    for (const std::size_t inARow : {1U, 15U, 16U}) {
      for (const auto& watermarks :
           {osprey::ascending(), osprey::ascending().maxJump(1'000'000h)}) {
        std::vector<Ms> times{1, 20, 2};
        for (const Ms next : {21, 22}) {
          times.insert(times.end(), inARow, future);
          times.push_back(next);
        }
        Environment env{osprey::Config{}.set("osprey.batch.size", batch)};
        const auto windows =
            counted(env.from(times).eventTime(at, watermarks), osprey::tumbling(10ms));
        const auto panes = windows.count().collect();
        const auto dropped = windows.dropped().collect();
        env.execute();
        CHECK(dropped.get() == (inARow < 16 ? std::vector<Ms>{2} : std::vector<Ms>{2, 21, 22}));
        CHECK(panes.get().back().value == 2 * inARow);
      }
    }
  }
}

Times timesInFiles(Environment& env, const Folder& folder) {
  return env.from(osprey::readLines(folder.path()))
      .name("read")
      .map([](const std::string& line) -> Ms { return std::stol(line); });
}

TEST_CASE("files that wait their turn do not hold the windows of earlier times open") {
  constexpr Ms perFile = 150'000;  // far more than can wait between two threads
  Folder folder;
  for (Ms file = 0; file < 3; ++file) {
    std::string text;
    for (Ms row = 0; row < perFile; ++row) text += std::to_string((file * perFile) + row) + '\n';
    folder.write(std::to_string(file), text);
  }
  folder.write("overlapping", "5\n449999\n");
  Environment env;
  std::atomic<Ms> read = 0;
  const Times times =
      timesInFiles(env, folder)
          .eventTime([&](Ms time) { return ++read, at(time); }, osprey::ascending());
  Ms mostPending = 0;
  Ms total = 0;
  counted(times, osprey::tumbling(100ms)).count().forEach([&](const auto& pane) {
    mostPending = std::max(mostPending, read - total);
    total += static_cast<Ms>(pane.value);
  });
  env.execute();
  CHECK(total == (3 * perFile) + 2);
  CHECK(mostPending < perFile);
}

TEST_CASE("files keep their order for a step that may depend on it") {
  Folder folder;
  std::vector<Ms> all;
  for (const char* name : {"a", "b"}) {
    std::string text;
    for (int row = 0; row < 10'000; ++row)
      text += std::to_string(all.emplace_back(std::ssize(all))) + '\n';
    folder.write(name, text);
  }
  Environment env;
  std::vector<Ms> seen;
  const Times times =
      timesInFiles(env, folder).filter([&](Ms time) { return seen.push_back(time), true; });
  const auto panes =
      counted(times.eventTime(at, osprey::ascending()), osprey::tumbling(1s)).count().collect();
  env.execute();
  CHECK((seen == all));
}

}  // namespace defaults_test
