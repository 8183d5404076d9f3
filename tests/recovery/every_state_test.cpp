// The job of tests/pipelines, in this process.
#include <random>

#include "pipelines/pipelines.hpp"
#include "recovery/runs.hpp"

namespace every_state_test {

using osprey::Environment;
using test::Runs;
using test::Strings;

/// Retractions depend on the order of arrival, and what they leave does not.
Strings settled(Strings lines) {
  for (const std::string& line : Strings{lines}) {
    if (!line.starts_with("retracted")) continue;
    for (const std::string& gone : {line, "revised" + line.substr(line.find(' '))}) {
      const auto found = std::ranges::lower_bound(lines, gone);
      REQUIRE((found != lines.end() && *found == gone));
      lines.erase(found);
    }
  }
  return lines;
}

struct Suite : Runs {
  explicit Suite(int events) {
    config.set("events", events).set("input", write("odd.csv", pipelines::csvOf(events)));
  }

  osprey::RunReport step(std::size_t tasks, std::size_t stopAfter) {
    config.set("osprey.parallelism", tasks).set("stop_after", stopAfter);
    return execute([&](Environment& env) { pipelines::writeInto(pipelines::lines(env), path()); });
  }

  void checkAgainstOneRun() const {
    Environment env{osprey::Config{config}.set("osprey.checkpoint.dir", "").set("stop_after", 0)};
    const auto lines = pipelines::lines(env).collect();
    env.execute();
    const Strings wanted = settled(test::sorted(lines.get()));
    CHECK(wanted.size() > 1000);
    CHECK(settled(test::linesOf(read("all.txt"))) == wanted);
    CHECK(settled(parts("parts")) == wanted);
    CHECK(settled(parts("own")) == wanted);
  }
};

TEST_CASE("a job that is suspended again and again, at any parallelism, gives what one run gives") {
  for (unsigned seed = 1; seed <= 5; seed += test::stride()) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    Suite suite{1000};
    suite.config.set("osprey.checkpoint.interval", 20ms).set("osprey.batch.size", 8);
    if (seed % 2 == 1) suite.config.set("osprey.state.memory", "8KB");
    int suspensions = 0;
    while (suite.step(1 + (random() % 3), 20 + (random() % 80)).suspended) ++suspensions;
    CHECK(suspensions > 1);
    suite.checkAgainstOneRun();
  }
}

TEST_CASE("the checkpoints of every format version are opened, whole") {
  int versions = 0;
  for (const auto& fixture : std::filesystem::directory_iterator{FIXTURES}) {
    if (!fixture.is_directory()) continue;
    ++versions;
    for (std::size_t tasks = 1; tasks <= 3; tasks += test::stride()) {
      Suite suite{1600};
      if (tasks == 2) suite.config.set("osprey.state.memory", "8KB");
      std::filesystem::copy(fixture, suite.path(), std::filesystem::copy_options::recursive);
      const osprey::RunReport report = suite.step(tasks, 0);
      CHECK(test::contains(report.resumedFrom, "checkpoint-"));
      CHECK(report.at("even").recordsOut < 800);
      suite.checkAgainstOneRun();
    }
  }
  CHECK(versions == 2);
}

}  // namespace every_state_test
