// What a program does to its own running job: rescales it, changes its properties, reads its
// metrics.
#include "recovery/runs.hpp"

namespace steering_test {

using osprey::Environment;
using test::Runs;
using test::Strings;

TEST_CASE("a rescale loses nothing that an inlet has taken, and the report counts through it") {
  Runs runs;
  Environment env{runs.config};
  const osprey::Inlet<std::string> inlet{4};
  const osprey::Counter words = env.counter("words");
  const auto results = test::numbered(env.from(inlet))
                           .name("numbered")
                           .peek([=](const std::string&) { words.add(); })
                           .collect();
  osprey::Job job = env.start();

  Strings wanted;
  std::atomic<bool> enough = false;
  std::jthread writer{[&] {
    for (int count = 1; !enough; ++count) {
      for (const std::string word : {"a", "b", "c"}) {
        if (inlet.push(word)) wanted.push_back(word + std::to_string(count));
      }
    }
    inlet.close();
  }};
  for (const std::size_t parallelism : {3, 1, 5}) {
    test::waitUntil([&] {
      return std::ranges::any_of(job.metrics().at("numbered").tasks,
                                 &osprey::TaskReport::recordsOut);
    });
    job.rescale(parallelism);
    CHECK(job.metrics().at("numbered").tasks.size() == parallelism);
  }
  enough = true;
  writer.join();
  const osprey::RunReport report = job.wait();
  CHECK(test::sorted(results.get()) == test::sorted(wanted));
  CHECK(report.at("numbered").recordsIn == wanted.size());
  CHECK(report.metric("words").count == wanted.size());
  CHECK(report.rescales == 3);
  CHECK(!(report.stopped || report.suspended));
  CHECK_REFUSED(job.rescale(2), "cannot rescale: the job is finished");
}

struct OwnCount {
  int state = 0;
  void process(const std::string& word, osprey::Collector<std::string>& out) {
    out.push(word + std::to_string(++state));
  }
};

TEST_CASE("a job whose state does not fit another parallelism goes on as it was") {
  Runs runs;
  Environment env{runs.config};
  const osprey::Inlet<std::string> inlet;
  const auto results =
      env.from(inlet).shuffle().transform<std::string>(OwnCount{}).name("own").collect();
  osprey::Job job = env.start();
  inlet.push("a");
  test::waitUntil([&] { return job.metrics().at("own").recordsOut == 1; });
  CHECK_REFUSED(job.rescale(2), "own");
  inlet.push("b");
  inlet.close();
  CHECK(job.wait().at("own").parallelism == 1);
  CHECK(results.get() == Strings{"a1", "b2"});
}

TEST_CASE("a range goes on where it was after a rescale") {
  Runs runs;
  runs.config.set("osprey.batch.size", 1).set("osprey.queue.batches", 1);
  Environment env{runs.config};
  const osprey::Property<std::chrono::milliseconds> delay = env.property("delay", 5ms);
  const auto results =
      test::numbered(env.from(Strings(2000, "a word too long to be kept in place")))
          .peek([=](const std::string&) { std::this_thread::sleep_for(*delay); })
          .name("slow")
          .collect();
  osprey::Job job = env.start();
  test::waitUntil([&] { return job.metrics().at("slow").recordsOut > 0; });
  job.rescale(2);
  job.set("delay", "0ms");
  job.wait();
  CHECK(results.get().size() == 2000);
  CHECK(results.get().back() == "a word too long to be kept in place2000");
}

struct Limits {
  int least = 1;
  int most = 9;
};
OSPREY_FIELDS(Limits, least, most);

TEST_CASE("a property starts from the configuration, and takes whole values that are right") {
  Environment env{osprey::Config::fromYaml("limits.most: 5")};
  const auto limits = env.property("limits", Limits{}, [](const Limits& given) {
    if (given.least > given.most) throw osprey::Error{"least is above most"};
  });
  const auto names = env.property("names", Strings{});
  CHECK(&*env.property("names", Strings{"ignored"}) == &*names);
  CHECK_REFUSED(env.property("names", 1), "has been declared with another type");
  const osprey::Inlet<std::string> inlet;
  static_cast<void>(env.from(inlet).collect());
  osprey::Job job = env.start();

  const Limits& before = *limits;
  CHECK_REFUSED(job.set("limits", "{least: 3, most: 2}"), "limits: least is above most");
  CHECK_REFUSED(job.set("limits", "{leest: 3}"), "nothing reads limits.leest");
  CHECK(limits->most == 5);
  job.set("limits", "{least: 3, most: 4}");
  job.set("names", "[a, b]");
  CHECK(limits->least == 3);
  CHECK(before.most == 5);
  CHECK(*names == Strings{"a", "b"});
  CHECK_REFUSED(env.property("late", 1), "before the job starts");
}

TEST_CASE("a program's metrics count on tasks and on other threads") {
  Environment env{test::withParallelism(3)};
  const osprey::Counter total = env.counter("total");
  const osprey::Histogram sizes = env.histogram("sizes", {10, 100});
  const osprey::Gauge level = env.gauge("level");
  env.generate(1000,
               [=](std::uint64_t number) {
                 total.add(number);
                 sizes.observe(number == 0 ? std::numeric_limits<double>::quiet_NaN() : 2);
                 return std::string{};
               })
      .forEach([=](const std::string&) { level.set(7); });
  env.counter("total").add(0.5);
  const osprey::RunReport report = env.execute();
  CHECK(report.metric("total").value == 499'500.5);
  CHECK(report.metric("sizes").count == 999);
  CHECK(report.metric("level").value == 7);
  CHECK_REFUSED(total.add(-1), "it only goes up");
}

TEST_CASE("a metric that Prometheus could not take is refused") {
  const Environment env;
  static_cast<void>(env.histogram("size", {1}));
  static_cast<void>(env.counter("hits"));
  CHECK_REFUSED(env.counter("9lives"), "starts with no digit");
  CHECK_REFUSED(env.counter("two words"), "letters, digits and underscores");
  CHECK_REFUSED(env.gauge("osprey_own"), "the engine's");
  CHECK_REFUSED(env.gauge("size_count"), "clashes with the histogram 'size'");
  CHECK_REFUSED(env.counter("hits_total"), "clashes with the counter 'hits'");
  CHECK_REFUSED(env.histogram("size", {2}), "other bounds");
  CHECK_REFUSED(env.histogram("other", {2, 2}), "each above the one before");
}

}  // namespace steering_test
