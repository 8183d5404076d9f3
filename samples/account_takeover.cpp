// Looks in an sshd log for three wrong passwords and then the right one from another address.
// Unless the user logs in with a key within five minutes, it prints an alert, and posts it to
// `url`.
//
//   account_takeover [FILE...] [-D url=URL] [-D follow=true] [-D year=2026]
#include <osprey/http.hpp>

#include "sshd_log.hpp"

namespace {

using namespace std::chrono_literals;
using sshd::Attempt;
using enum sshd::Result;

struct Alert {
  std::string user;
  osprey::Timestamp time;
  std::string guessedFrom;
  std::string enteredFrom;
};
OSPREY_FIELDS(Alert, user, time, guessedFrom, enteredFrom);

auto is(sshd::Result result) {
  return [result](const Attempt& attempt) { return attempt.result == result; };
}

/// One line may stand for several failures, as in `message repeated 2 times`.
bool entersFromElsewhere(const Attempt& attempt, const osprey::Matched<Attempt>& soFar) {
  if (attempt.result != AcceptedPassword) return false;  // first, since reading `soFar` costs more
  int failures = 0;
  for (const Attempt& failed : soFar["failed"]) failures += failed.count;
  return failures >= 3 &&
         std::ranges::count(soFar["failed"], attempt.address, &Attempt::address) == 0;
}

Alert alertFor(const osprey::Match<std::string, Attempt>& match) {
  const Attempt& entered = match.steps["entered"].front();
  return {match.key, entered.time, match.steps["failed"].front().address, entered.address};
}

void build(osprey::Environment& env) {
  const auto takeover = osprey::pattern<Attempt>("failed", is(FailedPassword))
                            .times(1, 3)
                            .followedBy("entered", entersFromElsewhere)
                            .notFollowedBy("confirmed", is(AcceptedKey))
                            .within(5min);

  // A followed log may go quiet, and the five minutes must then still pass.
  const auto alerts = sshd::readAttempts(env, SAMPLE_DATA "/sshd-takeover.log")
                          .eventTime(&Attempt::time, osprey::outOfOrder(10s).advanceWhenIdle(1s))
                          .groupByKey(&Attempt::user)
                          .match(takeover)
                          .name("takeovers")
                          .map(alertFor);

  alerts.to(osprey::writeJsonLines("-")).name("report");
  if (const auto url = env.config().get("url", ""); !url.empty())
    alerts.to(osprey::writeHttp(url)).name("page");
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
