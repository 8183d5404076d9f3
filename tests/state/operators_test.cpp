// Each stateful operator gives the same results when its state does not fit in memory.
#include <random>
#include <sstream>

#include "recovery/runs.hpp"

namespace state_operators_test {

using osprey::Timestamp;
using test::Strings;
using test::Text;

struct Event {
  std::int64_t id = 0;
  std::string key;
};

using Keyed = osprey::KeyedStreamProducer<std::string, Event>;

template <class... Parts>
std::string lineOf(const Parts&... parts) {
  std::ostringstream line;
  ((line << parts << ' '), ...);
  return line.str();
}

std::int64_t msOf(Timestamp time) { return time.time_since_epoch() / 1ms; }

/// Gives events that are a little out of order, and stops the job after `stopAt` of them.
struct Events {
  using Output = Event;

  std::int64_t count;
  std::uint64_t keys;
  std::int64_t stopAt;
  std::int64_t state = 0;
  const osprey::TaskContext* task = nullptr;

  void setup(const osprey::TaskContext& context) { task = &context; }
  osprey::Poll next(osprey::Collector<Event>& out) {
    if (state == count) return osprey::Poll::Done;
    if (state == stopAt) return task->stopJob(), osprey::Poll::Idle;
    // The even keys come all the time, and the odd ones for a while.
    const std::uint64_t hash = std::minstd_rand{static_cast<unsigned>(state * state) + 1}() % keys;
    out.push({state, std::to_string(hash + (hash % 2 * keys * (state / 1000)))});
    ++state;
    return osprey::Poll::More;
  }
};

struct Reminders {
  using State = std::vector<std::int64_t>;
  using Context = osprey::KeyContext<std::string, std::string>;

  static void process(const Event& event, State& ids, Context& context) {
    ids.push_back(event.id);
    context.setTimer(Timestamp{1s * (2 + (msOf(context.time()) / 1000))});
    if (event.id % 3 == 0) context.cancelTimer(Timestamp{1s * (1 + (msOf(context.time()) / 1000))});
  }
  static void onTimer(Timestamp time, State& ids, Context& context) {
    context.push(lineOf(context.key(), msOf(time), ids.size(), ids.empty() ? 0 : ids.front()));
    if (ids.size() > 2) context.clearState();
  }
};

constexpr auto showPane = [](const auto& pane) {
  return lineOf(pane.key, msOf(pane.window.start), msOf(pane.window.end), pane.value,
                pane.retraction);
};
constexpr auto showPair = [](const auto& pair) { return lineOf(pair.left.id, pair.right.id); };

Text build(const std::string& name, const osprey::StreamProducer<Event>& events) {
  const Keyed keyed = events.groupByKey(&Event::key);
  const auto few = [&] {
    return events.filter([](const Event& event) { return event.id % 97 == 0; })
        .groupByKey(&Event::key);
  };
  const auto sum = osprey::sum(&Event::id);
  const auto add = [](std::int64_t& total, const Event& event) {
    return lineOf(event.key, total += event.id);
  };
  if (name == "mapWithState") return keyed.mapWithState(std::int64_t{0}, add);
  if (name == "stateTtl")
    return keyed.inTimeOrder().stateTtl(700ms).mapWithState(std::int64_t{0}, add);
  if (name == "process") return keyed.inTimeOrder().process<std::string>(Reminders{});
  if (name == "distinct")
    return keyed.inTimeOrder().distinct(900ms).map(
        [](const Event& event) { return lineOf(event.id); });
  if (name == "aggregate")
    return keyed.aggregate(sum).map(
        [](const auto& total) { return lineOf(total.key, total.value); });
  if (name == "tumbling")
    return keyed.window(osprey::tumbling(2s)).allowedLateness(1s).aggregate(sum).map(showPane);
  if (name == "short") return keyed.window(osprey::sliding(6ms, 3ms)).aggregate(sum).map(showPane);
  if (name == "shortJoin") return keyed.join(keyed, osprey::tumbling(4ms)).map(showPair);
  if (name == "sliding")
    return keyed.window(osprey::sliding(2s, 500ms)).aggregate(sum).map(showPane);
  if (name == "sessions") return keyed.window(osprey::sessions(600ms)).aggregate(sum).map(showPane);
  if (name == "retracting") {
    return keyed.inTimeOrder()
        .window(osprey::sessions(600ms))
        .trigger(osprey::atWatermark().early(osprey::everyCount(2)))
        .accumulation(osprey::Accumulation::Retracting)
        .aggregate(sum)
        .map(showPane);
  }
  if (name == "countWindow")
    return keyed.inTimeOrder()
        .stateTtl(2s)
        .window(osprey::countWindow(3, 2))
        .aggregate(sum)
        .map(showPane);
  if (name == "join") return keyed.join(few(), osprey::tumbling(4s)).map(showPair);
  if (name == "intervalJoin") return keyed.intervalJoin(few(), -200ms, 1s).map(showPair);
  return keyed.window(osprey::tumbling(5s)).group().map([](const auto& pane) {
    std::uint64_t inOrder = 0;
    for (const Event& event : pane.value) inOrder = (inOrder * 31) + event.id;
    return lineOf(pane.key, msOf(pane.window.start), inOrder);
  });
}

struct Job : test::Runs {
  std::string name;
  std::uint64_t keys = 0;
  bool defersWatermark = false;

  Strings runUpTo(std::int64_t stopAt) {
    constexpr std::int64_t count = 6000;
    report = execute([&](osprey::Environment& env) {
      const auto timeOf = [](const Event& event) { return Timestamp{1ms * (event.id ^ 15)}; };
      const auto lag = osprey::outOfOrder(defersWatermark ? 1h : 16ms);
      build(name, env.from(Events{count, keys, stopAt}).eventTime(timeOf, lag))
          .to(osprey::writeLines(path("out")));
    });
    return test::linesOf(read("out"));
  }
};

TEST_CASE("each operator gives the same from disk, also when it is resumed and rescaled") {
  const Strings names{"mapWithState", "stateTtl",     "process",  "distinct",   "aggregate",
                      "tumbling",     "sliding",      "sessions", "retracting", "countWindow",
                      "join",         "intervalJoin", "group",    "short",      "shortJoin"};
  for (unsigned seed = 0; seed < 3 * names.size(); seed += test::stride()) {
    std::mt19937 random{seed};
    const auto make = [&](Job& job) {
      job.name = names[seed % names.size()];
      job.keys = std::array{700, 8, 3000}.at(seed / names.size());
      job.defersWatermark = seed % 4 == 1;
    };
    Job inMemory;
    make(inMemory);
    CAPTURE(inMemory.name);
    CAPTURE(seed);
    inMemory.config.set("osprey.checkpoint.dir", "");
    const Strings wanted = inMemory.runUpTo(-1);
    REQUIRE(wanted.size() > 5);

    Job job;
    make(job);
    job.config.set("osprey.checkpoint.interval", 10ms).set("osprey.batch.size", 50);
    for (const std::int64_t stopAt : {1500, 2900, 4800, -1}) {
      job.config.set("osprey.parallelism", 1 + (random() % 3))
          .set("osprey.state.memory", std::array{"1KB", "16KB", "16KB", "auto"}.at(random() % 4));
      job.runUpTo(stopAt);
      CHECK(job.report.suspended == (stopAt > 0));
    }
    CHECK(test::linesOf(job.read("out")) == wanted);
  }
}

/// The most memory that the operator `held` has reported, as `step` sees it for each result.
template <class Step>
std::uint64_t mostMemory(std::uint64_t records, Step step) {
  osprey::Environment env{osprey::Config{}.set("osprey.state.memory", "1MB")};
  const auto timeOf = [](std::uint64_t index) { return Timestamp{1us * index}; };
  std::atomic<osprey::Job*> running = nullptr;
  std::uint64_t most = 0;
  const auto look = [&, seen = 0](const auto& /*record*/) mutable {
    if (++seen % 1000 != 0) return;
    test::waitUntil([&] { return running.load() != nullptr; });
    most = std::max(most, running.load()->metrics().at("held").tasks.at(0).stateMemoryBytes);
  };
  step(env.generate(records, std::identity{}).eventTime(timeOf, osprey::outOfOrder(1h)), look);
  osprey::Job job = env.start();
  running = &job;
  job.wait();
  CHECK(job.metrics().at("held").tasks.at(0).stateKeys == 0);
  return most;
}

TEST_CASE(
    "the budget holds for a few busy lists, and for state that grows at the end of the input") {
  CHECK(mostMemory(2'000'000 / test::stride(), [](const auto& numbers, auto look) {
          numbers.peek(look)
              .groupByKey([](std::uint64_t number) { return number % 4; })
              .window(osprey::tumbling(1h))
              .group()
              .name("held")
              .forEach([](const auto& pane) {
                CHECK(std::is_sorted(pane.value.begin(), pane.value.end()));
              });
        }) < 6'000'000);
  CHECK(mostMemory(30'000 / test::stride(), [](const auto& numbers, auto look) {
          numbers.groupByKey(std::identity{})
              .inTimeOrder()
              .mapWithState(std::string(1000, 'x'),
                            [](std::string& /*text*/, std::uint64_t number) { return number; })
              .name("held")
              .forEach(look);
        }) < 6'000'000);
}

TEST_CASE("a key is saved as it was first spelt, and found by any spelling") {
  test::Runs runs;
  const auto run = [&](test::Words words) {
    return runs.run(std::move(words), [](const Text& text) {
      return text.groupByKey([](const std::string& word) { return std::stod(word); })
          .count()
          .map([](const auto& total) { return lineOf(total.key, total.value); });
    });
  };
  runs.config.set("osprey.preaggregation", false);
  run({{"-0"}});
  CHECK(run({{"-0", "0"}, true}) == Strings{"-0 2 "});
}

TEST_CASE("an overlapping count window forgets a key that has been idle for its time to live") {
  osprey::TestStream<int> stream;
  for (const int second : {0, 1, 20, 21, 22}) stream.add(second, Timestamp{1s * second});
  osprey::Environment env;
  const auto sums = env.from(stream)
                        .groupByKey([](int /*second*/) { return 0; })
                        .stateTtl(10s)
                        .window(osprey::countWindow(3, 1))
                        .aggregate(osprey::sum())
                        .map([](const auto& pane) { return static_cast<int>(pane.value); })
                        .collect();
  env.execute();
  CHECK(sums.get() == std::vector{0, 1, 20, 41, 63});
}

TEST_CASE("state that is not encodable stays in memory past the budget, with a warning") {
  test::Capture errors{stderr};
  osprey::Environment env{osprey::Config{}.set("osprey.state.memory", "1KB")};
  const auto counts = env.generate(4000, [](std::uint64_t index) { return index % 2000; })
                          .groupByKey(std::identity{})
                          .mapWithState(std::shared_ptr<int>{},
                                        [](std::shared_ptr<int>& count, std::uint64_t /*key*/) {
                                          if (!count) count = std::make_shared<int>();
                                          return ++*count;
                                        })
                          .collect();
  env.execute();
  CHECK(std::ranges::count(counts.get(), 2) == 2000);
  CHECK(test::contains(errors.text(), "stays in memory, since its type is not encodable"));
}

}  // namespace state_operators_test
