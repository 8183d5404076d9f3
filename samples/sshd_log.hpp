// Reads the attempts to log in from an sshd log.
#pragma once

#include <iomanip>
#include <iostream>
#include <osprey/osprey.hpp>
#include <sstream>

namespace sshd {

using namespace std::chrono;

enum class Result : std::uint8_t { FailedPassword, AcceptedPassword, AcceptedKey };

/// A syslog line starts with an ISO 8601 time, or one such as `Mar  4 09:30:00`, which has no year.
struct Attempt {
  int month = 1;
  int day = 1;
  seconds clock{};
  Result result{};
  std::string user{};
  std::string address{};
  int count = 1;
  osprey::Timestamp time{};

  [[nodiscard]] sys_seconds timeIn(year logged) const {
    return sys_days{logged / month / day} + clock;
  }
};

inline Attempt attemptAt(const std::string& line) {
  if (std::isdigit(static_cast<unsigned char>(line.front())) != 0)
    return {.time = osprey::parseTimestamp(line.substr(0, line.find(' ')))};
  std::tm parts{};
  std::istringstream text{line};
  text >> std::get_time(&parts, " %b %d %H:%M:%S");
  const month_day date = month(parts.tm_mon + 1) / parts.tm_mday;
  if (!text || !date.ok()) throw std::invalid_argument{"no time such as Mar 4 09:30:00"};
  return {parts.tm_mon + 1, parts.tm_mday,
          hours{parts.tm_hour} + minutes{parts.tm_min} + seconds{parts.tm_sec}};
}

/// Reads `[message repeated N times: [] Failed password for USER from ADDRESS port ...`, and the
/// same with `Accepted`. Returns nothing for any other line. The visitor chooses USER, so only what
/// comes before it or last in the line is believed.
inline std::optional<Attempt> parse(const std::string& line) {
  constexpr std::string_view repeated = "message repeated ";
  constexpr std::array<std::string_view, 3> phrases{
      "Failed password for ", "Accepted password for ", "Accepted publickey for "};
  const std::size_t colon = line.find(": ");
  if (colon == std::string::npos || !line.substr(line.rfind(' ', colon) + 1).starts_with("sshd"))
    return std::nullopt;
  std::string_view message = std::string_view{line}.substr(colon + 2);
  const std::string_view count =
      message.starts_with(repeated) ? message.substr(repeated.size()) : "1";
  if (message.starts_with(repeated)) message.remove_prefix(message.find("[ ") + 2);
  const auto* const phrase =
      std::ranges::find_if(phrases, [&](auto each) { return message.starts_with(each); });
  if (phrase == phrases.end()) return std::nullopt;

  message.remove_prefix(phrase->size());
  const std::size_t port = message.rfind(" port ");
  const std::size_t from = message.rfind(" from ", port);
  if (port == std::string::npos || from == std::string::npos)
    throw std::invalid_argument{"no address"};
  Attempt attempt = attemptAt(line);
  attempt.result = static_cast<Result>(phrase - phrases.begin());
  attempt.user = message.substr(0, from);
  attempt.address = message.substr(0, port).substr(from + sizeof "from ");
  attempt.count = std::stoi(std::string{count});
  return attempt;
}

inline year yearOf(sys_seconds time) { return year_month_day{floor<days>(time)}.year(); }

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
    if (attempt.time != osprey::Timestamp{}) return out.push(std::move(attempt));
    const sys_seconds latest = !firstYear ? floor<seconds>(system_clock::now()) + days{1}
                               : state    ? *state + days{183}
                                          : sys_days{year{*firstYear + 1} / 1 / 1} - 1s;
    const sys_seconds inThatYear = attempt.timeIn(yearOf(latest));
    state = inThatYear > latest ? attempt.timeIn(yearOf(latest) - years{1}) : inThatYear;
    attempt.time = *state;
    out.push(std::move(attempt));
  }
};

/// Reads the logs that the program has been given, or else the sample's own. The key `year` is the
/// year of the first line.
inline osprey::StreamProducer<Attempt> readAttempts(osprey::Environment& env, const char* ownLog) {
  std::vector<std::string> paths = env.args();
  if (paths.empty()) paths = {ownLog};
  const auto firstYear = env.config().get<std::optional<int>>("year", std::nullopt);
  const bool follows = env.config().get("follow", false);

  const auto lines = env.from(osprey::readLines(paths).anyBytes().follow(follows)).name("read");
  if (firstYear) lines.parallelism(1);  // each line's year then follows from the lines before it
  const auto [parsed, unreadable] = lines.tryMap(parse);
  unreadable.forEach([](const auto& failure) {
    std::cerr << "skipped, with " << failure.message << ": " << failure.record << '\n';
  });
  return parsed.flatMap(std::identity{}).transform<Attempt>(AddYear{firstYear}).name("years");
}

}  // namespace sshd
