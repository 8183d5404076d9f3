// Prints `address start attempts` for each burst of failed logins in an sshd log.
//
//   login_bursts [FILE...] [-D year=2026] [-D gap=60s] [-D threshold=5]
#include "sshd_log.hpp"

namespace {

using namespace std::chrono;
using sshd::Attempt;

void build(osprey::Environment& env) {
  const auto threshold = env.config().get<std::int64_t>("threshold", 5);

  sshd::readAttempts(env, SAMPLE_DATA "/sshd.log")
      .filter([](const Attempt& attempt) { return attempt.result == sshd::Result::FailedPassword; })
      .eventTime(&Attempt::time, osprey::outOfOrder(1min))
      .groupByKey(&Attempt::address)
      .window(osprey::sessions(env.config().get<milliseconds>("gap", 60s)))
      .name("bursts")
      .aggregate(osprey::sum(&Attempt::count))
      .filter([threshold](const auto& burst) { return burst.value >= threshold; })
      .map([](const auto& burst) { return std::tuple{burst.key, burst.window.start, burst.value}; })
      .print();
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
