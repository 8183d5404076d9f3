// How records wait for the rules on a control stream, and scripts that several streams share.
#include <random>

#include "recovery/runs.hpp"
#include "script.hpp"

namespace rules_test {

using namespace test;
using osprey::Environment;
using osprey::TestStream;

/// Gives each record after the rules that have come before it.
struct Prefixed {
  struct State {};
  using Shared = std::string;
  using Context = osprey::KeyContext<char, std::string, Shared>;

  static void onBroadcast(char rule, std::string& rules) { rules += rule; }
  static void process(char record, State& /*state*/, Context& context) {
    context.push(context.shared() + record);
  }
};

Text prefixed(const osprey::StreamProducer<char>& records,
              const osprey::StreamProducer<char>& rules) {
  return records.groupByKey(std::identity{}).process<std::string>(rules, Prefixed{}).name("apply");
}

bool isLastRule(char rule) { return rule == '!'; }

TEST_CASE("records wait until readyAfter has been true for a rule") {
  Environment env{withParallelism(3)};
  const osprey::Inlet<char> rules;
  const auto seen = prefixed(env.from(std::vector{'a', 'b', 'c'}),
                             env.from(rules).broadcast().readyAfter(isLastRule))
                        .collect();
  osprey::Job job = env.start();
  rules.push('1');
  waitUntil([&] { return job.metrics().at("apply").recordsIn == 3; });
  rules.push('!');
  waitUntil([&] { return job.metrics().at("apply").recordsOut == 3; });
  job.stop();
  job.wait();
  CHECK(sorted(seen.get()) == Strings{"1!a", "1!b", "1!c"});
}

TEST_CASE("a resumed job knows whether it has had its rules") {
  Runs runs;
  const auto run = [&](const std::string& rules, const std::string& records, std::size_t awaited) {
    runs.append("rules", rules);
    runs.append("records", records);
    Environment env{runs.config.set("osprey.parallelism", 1 + awaited)};
    const auto follow = [&](const char* name) {
      return env.from(osprey::readLines(runs.path(name)).follow())
          .name(name)
          .map([](const std::string& line) { return line.front(); });
    };
    prefixed(follow("records"), follow("rules").broadcast().readyAfter(isLastRule))
        .to(osprey::writeLines(runs.path("out")))
        .name("out");
    osprey::Job job = env.start();
    waitUntil([&] { return job.metrics().at("apply").recordsIn > 0; });
    waitUntil([&] { return linesOf(runs.read("out")).size() == awaited; });
    job.stop();
    job.wait();
  };
  run("1\n", "a\n", 0);
  run("!\n", "", 1);
  run("", "b\n", 2);
  CHECK(runs.read("out") == "1!a\n1!b\n");
}

TEST_CASE("rules in time order apply from their time on, however the two streams arrive") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random{seed};
    using Timed = std::pair<Ms, char>;
    std::vector<Timed> rules;
    std::vector<Timed> records;
    Strings expected;
    std::string soFar;
    for (Ms time = 0; time < 100; ++time) {
      if (random() % 10 == 0) soFar += rules.emplace_back(time, '0' + (time % 10)).second;
      expected.push_back(soFar + records.emplace_back(time, 'a' + (random() % 5)).second);
    }
    Environment env{withParallelism(1 + (seed % 3)).set("osprey.batch.size", 1 + seed)};
    const auto timed = [&](std::vector<Timed> items) {
      std::ranges::shuffle(std::span{items}.first(std::min<std::size_t>(items.size(), 3)), random);
      return env.from(items)
          .eventTime([](const Timed& item) { return at(item.first); },
                     osprey::outOfOrder(items.size() == 100 ? 5ms : 100ms))
          .map(&Timed::second);
    };
    const auto seen = prefixed(timed(records), timed(rules).broadcast().inTimeOrder()).collect();
    env.execute();
    CHECK(sorted(seen.get()) == sorted(expected));
  }
}

TEST_CASE("readyAfter and inTimeOrder are refused where they mean nothing") {
  Environment env;
  const auto letters = env.from(std::vector{'a'});
  CHECK_REFUSED(letters.readyAfter(isLastRule), "right after broadcast()");
  CHECK_REFUSED(letters.inTimeOrder(), "right after broadcast()");
  prefixed(letters, letters.broadcast().readyAfter(isLastRule).inTimeOrder()).print();
  CHECK_REFUSED(env.execute(), "apply");
}

TEST_CASE("streams that share a script reach an operator in the script's order") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random{seed};
    const osprey::TestScript script;
    TestStream<char> rules{script};
    TestStream<char> records{script};
    Strings expected;
    std::string soFar;
    for (Ms step = 0; step < 60; ++step) {
      const char letter = static_cast<char>('a' + (random() % 26));
      const bool isRule = random() % 3 == 0;
      (isRule ? rules : records).add(letter, at(step));
      isRule ? void(soFar += letter) : expected.push_back(soFar + letter);
      if (random() % 5 == 0) rules.advanceProcessingTime(1s);
    }
    Environment env{withParallelism(1 + (seed % 3))};
    const auto seen = prefixed(env.from(records), env.from(rules).broadcast()).collect();
    env.execute();
    CHECK(sorted(seen.get()) == sorted(expected));
  }
}

}  // namespace rules_test
