// The benchmark of patterns, on the public API. docs/performance.md defines it.
//
//   patterns RECORDS [flags]
#include <iostream>
#include <osprey/osprey.hpp>

#include "checksum.hpp"

namespace {

using namespace std::chrono_literals;
using Number = std::uint64_t;

constexpr Number users = 10'000;

struct Login {
  Number index;

  [[nodiscard]] Number user() const { return bench::mix(index) % users; }
  [[nodiscard]] Number percentile() const { return (bench::mix(index) >> 32U) % 100; }
  [[nodiscard]] Number host() const { return bench::mix(index) >> 62U; }
  [[nodiscard]] bool isFailure() const { return percentile() < 10; }
  [[nodiscard]] bool isConfirmation() const { return percentile() >= 95; }
  [[nodiscard]] bool isSuccess() const { return !isFailure() && !isConfirmation(); }
};

void findTakeovers(osprey::Environment& env, Number records) {
  const auto takeover =
      osprey::pattern<Login>("failed", &Login::isFailure)
          .times(3)
          .followedBy("success",
                      [](const Login& login, const osprey::Matched<Login>& soFar) {
                        return login.isSuccess() && login.host() != soFar["failed"].back().host();
                      })
          .notFollowedBy("confirmed", &Login::isConfirmation)
          .within(5min)
          .skip(osprey::Skip::None);
  bench::Checksum checksum;
  env.generate(records, [](Number index) { return Login{index}; })
      .eventTime([](const Login& login) { return osprey::Timestamp{2ms * login.index}; },
                 osprey::ascending())
      .groupByKey(&Login::user)
      .match(takeover)
      .map([](const auto& match) {
        return bench::Row{match.key, match.steps["failed"][0].index,
                          match.steps["success"][0].index};
      })
      .forEach([&](const bench::Row& row) { checksum.add(row); });
  const auto start = std::chrono::steady_clock::now();
  env.execute();
  checksum.report(std::cout, std::chrono::steady_clock::now() - start);
}

}  // namespace

int main(int argc, char** argv) {
  return osprey::run(argc, argv, [](osprey::Environment& env) {
    if (env.args().size() != 1) throw osprey::UsageError{"usage: patterns RECORDS"};
    findTakeovers(env, std::stoull(env.args()[0]));
  });
}
