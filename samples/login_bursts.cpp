// Prints `address start attempts` for each burst of failed logins in an sshd log.
//
//   login_bursts [FILE...] [-D year=2026] [-D gap=60s] [-D threshold=5]
#include <iomanip>
#include <iostream>
#include <osprey/osprey.hpp>
#include <sstream>

namespace {

using namespace std::chrono;

/// A syslog line starts with a time such as `Mar  4 09:30:00`, which has no year.
struct Attempt {
  month inMonth;
  day onDay;
  seconds clock;
  std::string address{};
  int count = 1;
  sys_seconds time{};

  [[nodiscard]] sys_seconds timeIn(year logged) const {
    return sys_days{logged / inMonth / onDay} + clock;
  }
};

Attempt attemptAt(const std::string& line) {
  std::tm parts{};
  std::istringstream text{line};
  text >> std::get_time(&parts, " %b %d %H:%M:%S");
  const month_day date = month(parts.tm_mon + 1) / parts.tm_mday;
  if (!text || !date.ok()) throw std::invalid_argument{"no time such as Mar 4 09:30:00"};
  return {date.month(), date.day(),
          hours{parts.tm_hour} + minutes{parts.tm_min} + seconds{parts.tm_sec}};
}

year yearOf(sys_seconds time) { return year_month_day{floor<days>(time)}.year(); }

/// Gives each attempt its year: the one that is nearest to the attempt before, if the first year is
/// known, and otherwise the latest that is not in the future.
struct AddYear {
  std::optional<int> firstYear;
  std::optional<sys_seconds> state{};  // the time of the attempt before

  static std::vector<std::optional<sys_seconds>> shareOut(
      std::vector<std::optional<sys_seconds>> saved, const osprey::TaskContext& job) {
    saved.resize(job.parallelism());
    return saved;
  }

  void process(Attempt attempt, osprey::Collector<Attempt>& out) {
    const sys_seconds latest = !firstYear ? floor<seconds>(system_clock::now()) + days{1}
                               : state    ? *state + days{183}
                                          : sys_days{year{*firstYear + 1} / 1 / 1} - 1s;
    attempt.time = attempt.timeIn(yearOf(latest));
    if (attempt.time > latest) attempt.time = attempt.timeIn(yearOf(latest) - years{1});
    state = attempt.time;
    out.push(std::move(attempt));
  }
};

/// Reads `[message repeated N times: [] Failed password for USER from ADDRESS port ...`. The
/// visitor chooses USER, so only what comes before it or last in the line is believed.
Attempt parse(const std::string& line) {
  constexpr std::string_view repeated = "message repeated ";
  const std::size_t end = line.rfind(" port ");
  const std::size_t start = line.rfind(' ', end - 1) + 1;
  if (end == std::string::npos || !line.substr(0, start).ends_with(" from ")) {
    throw std::invalid_argument{"no address"};
  }
  Attempt attempt = attemptAt(line);
  attempt.address = line.substr(start, end - start);
  if (const std::size_t count = line.find(repeated); count < line.find("Failed password")) {
    attempt.count = std::stoi(line.substr(count + repeated.size()));
  }
  return attempt;
}

void build(osprey::Environment& env) {
  std::vector<std::string> paths = env.args();
  if (paths.empty()) paths = {SAMPLE_DATA "/sshd.log"};
  const auto firstYear = env.config().get<std::optional<int>>("year", std::nullopt);
  const auto threshold = env.config().get<std::int64_t>("threshold", 5);

  const auto lines = env.from(osprey::readLines(paths).anyBytes()).name("read");
  if (firstYear) lines.parallelism(1);  // each line's year then follows from the lines before it
  const auto [attempts, unreadable] =
      lines
          .filter([](const std::string& line) {
            return line.find("Failed password for ") != std::string::npos;
          })
          .tryMap([](const std::string& line) { return parse(line); });

  attempts.transform<Attempt>(AddYear{firstYear})
      .name("years")
      .eventTime(&Attempt::time, osprey::outOfOrder(1min))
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
