// Prints `address start attempts` for each burst of failed logins in an sshd log.
//
//   login_bursts [FILE...] [-D year=2026] [-D gap=60s] [-D threshold=5]
#include <iomanip>
#include <iostream>
#include <osprey/osprey.hpp>
#include <sstream>

namespace {

using namespace std::chrono;

struct Attempt {
  sys_seconds time;
  std::string address;
  int count = 1;
};

/// A syslog line starts with a time such as `Mar  4 09:30:00`, which has no year.
sys_seconds timeOf(const std::string& line, year logged) {
  std::tm parts{};
  std::istringstream text{line};
  text >> std::get_time(&parts, " %b %d %H:%M:%S");
  const year_month_day date = logged / (parts.tm_mon + 1) / parts.tm_mday;
  if (!text || !date.ok())
    throw std::invalid_argument{"no time such as Mar 4 09:30:00 in that year"};
  return sys_days{date} + hours{parts.tm_hour} + minutes{parts.tm_min} + seconds{parts.tm_sec};
}

/// Reads `[message repeated N times: [] Failed password for USER from ADDRESS port ...`. The
/// visitor chooses USER, so only what comes before it or last in the line is believed.
Attempt parse(const std::string& line, year logged) {
  constexpr std::string_view repeated = "message repeated ";
  const std::size_t end = line.rfind(" port ");
  const std::size_t start = line.rfind(' ', end - 1) + 1;
  if (end == std::string::npos || !line.substr(0, start).ends_with(" from ")) {
    throw std::invalid_argument{"no address"};
  }
  Attempt attempt{timeOf(line, logged), line.substr(start, end - start)};
  if (const std::size_t count = line.find(repeated); count < line.find("Failed password")) {
    attempt.count = std::stoi(line.substr(count + repeated.size()));
  }
  return attempt;
}

void build(osprey::Environment& env) {
  std::vector<std::string> paths = env.args();
  if (paths.empty()) paths = {SAMPLE_DATA "/sshd.log"};
  const year thisYear = year_month_day{floor<days>(system_clock::now())}.year();
  const year logged{env.config().get("year", int{thisYear})};
  const auto threshold = env.config().get<std::int64_t>("threshold", 5);

  const auto [attempts, unreadable] =
      env.from(osprey::readLines(paths).anyBytes())
          .name("read")
          .filter([](const std::string& line) {
            return line.find("Failed password for ") != std::string::npos;
          })
          .tryMap([logged](const std::string& line) { return parse(line, logged); });

  attempts.eventTime(&Attempt::time, osprey::outOfOrder(1min))
      .groupByKey(&Attempt::address)
      .window(osprey::sessions(env.config().get<milliseconds>("gap", 60s)))
      .name("bursts")
      .aggregate(osprey::sum(&Attempt::count))
      .filter([threshold](const auto& burst) { return burst.value >= threshold; })
      .map([](const auto& burst) { return std::tuple{burst.key, burst.window.start, burst.value}; })
      .print();

  unreadable.forEach([](const auto& failure) {
    std::cerr << "skipped, with " << failure.message << ": " << failure.record << '\n';
  });
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
