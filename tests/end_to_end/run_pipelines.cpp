// Runs the job of tests/pipelines as a program, for the tests of workers and crashes.
//
//   run_pipelines csv -D events=N                  prints its input
//   run_pipelines print|collect|write FOLDER ...   runs it, with the keys that it reads
//   run_pipelines follow LOG OUTPUT               copies a growing file
//   run_pipelines idle FOLDER                      counts the seconds in growing files, by tens
//   run_pipelines echo [-D quirk=NAME]             copies CSV from stdin, and may misbehave
#include <unistd.h>

#include <iostream>

#include "pipelines/pipelines.hpp"

namespace {

struct Row {
  std::string text;
};
OSPREY_FIELDS(Row, text);

struct Echo {
  std::string mark;

  void setup(const osprey::TaskContext& task) { mark = task.config().get("mark", ""); }

  void process(const Row& row, osprey::Collector<Row>& out) const {
    if (row.text == "throw") throw std::runtime_error{"thrown on purpose"};
    if (row.text == "exit") _exit(3);
    if (row.text == "abort" && std::cerr << "aborting on purpose\n") std::abort();
    if (row.text == "nap") usleep(10'000);
    while (row.text == "hang") pause();
    out.push({row.text + mark});
  }
};

bool isLauncher(const osprey::Config& config) { return getppid() == config.get<int>("parent"); }

void echo(osprey::Environment& env) {
  const std::string quirk = env.config().get("quirk", "");
  if (quirk == "no-plan" && !isLauncher(env.config())) throw osprey::Error{"no licence"};
  const auto rows = env.from(osprey::readCsv<Row>("-")).name("read").transform<Row>(Echo{});
  rows.name(quirk == "own-name" ? std::to_string(getpid()) : "echo").to(osprey::writeCsv());
  if (quirk != "pointer") return;
  rows.map([](const Row&) { return std::make_shared<int>(); })
      .name("boxes")
      .forEach([](const auto&) {});
}

void countByTens(osprey::Environment& env) {
  using namespace std::chrono_literals;
  const auto timeOf = [](const std::string& line) {
    return osprey::Timestamp{1s * std::stoi(line)};
  };
  env.from(osprey::readLines(env.args().at(0)).follow())
      .eventTime(timeOf, osprey::ascending().idleAfter(1s))
      .windowAll(osprey::tumbling(10s))
      .count()
      .forEach([](const auto& pane) {
        std::cout << pane.window.start.time_since_epoch() / 1s << ' ' << pane.value << '\n'
                  << std::flush;
      });
}

void build(osprey::Environment& env, std::string_view mode) {
  if (mode == "echo") return echo(env);
  if (mode == "idle") return countByTens(env);
  if (mode == "follow") {
    env.from(osprey::readLines(env.args().at(0)).follow()).to(osprey::writeLines(env.args().at(1)));
    return;
  }
  if (mode == "csv") {
    env.from(std::vector{pipelines::csvOf(env.config().get<std::uint64_t>("events"))}).print();
    return;
  }
  const auto lines = pipelines::lines(env);
  if (mode == "write") return pipelines::writeInto(lines, env.args().at(0));
  if (mode == "print") return void(lines.print());

  const auto collected = lines.collect().name("collect");
  std::uint64_t seen = 0;
  lines.forEach([&seen, only = std::make_unique<int>(1)](const std::string&) { seen += *only; });
  const osprey::RunReport report = env.execute();
  for (const std::string& line : collected.get()) std::cout << line << '\n';
  std::cerr << "even=" << report.at("even").recordsOut
            << " collected=" << report.at("collect").recordsIn << " seen=" << seen
            << " restarts=" << report.restarts << '\n';
}

}  // namespace

// The mode is kept from `run`, as by a program with several commands.
int main(int argc, char** argv) {
  if (argc < 2) return 2;
  return osprey::run(argc - 1, argv + 1, [&](osprey::Environment& env) { build(env, argv[1]); });
}
