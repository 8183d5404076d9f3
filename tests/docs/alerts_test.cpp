// The examples that the docs quote for calls to other systems and for rules, word for word.
#include <osprey/http.hpp>

#include "support/checks.hpp"

namespace docs_alerts_test {

using Strings = std::vector<std::string>;

/// Stands for a client library that calls back.
struct Directory {
  void find(const std::string& user,
            const std::function<void(std::optional<std::string>)>& callback) const {
    callback(addresses.contains(user) ? std::optional{addresses.at(user)} : std::nullopt);
  }

  std::map<std::string, std::string> addresses;
} const directory{{{"ann", "ann@example.com"}}};

TEST_CASE("the manual's asynchronous step") {
  osprey::Environment env;
  const auto users = env.from(Strings{"ann", "eve"});

  const auto addresses = users.mapAsync<std::string>(
      [](const std::string& user, const osprey::Completion<std::string>& done) {
        directory.find(user, [done](std::optional<std::string> address) {
          address ? done.set(*address) : done.fail("no such user");
        });
      },
      {.inFlight = 50, .timeout = 5s});
  const auto unknown = addresses.failures();

  const auto found = addresses.collect();
  const auto failed = unknown.collect();
  env.execute();
  CHECK(found.get() == Strings{"ann@example.com"});
  CHECK(failed.get() == std::vector<osprey::Failure<std::string>>{{"eve", "no such user"}});
}

struct Alert {
  std::string team;
  std::string text;
};
OSPREY_FIELDS(Alert, team, text);

TEST_CASE("the manual's HTTP sink") {
  osprey::Environment env;
  const auto alerts = env.from(std::vector<Alert>{{"..", "a team that no path can have"}});
  const std::string token = "secret";

  const auto sink = alerts.to(osprey::writeHttp("https://127.0.0.1:8443/teams/{team}/alerts")
                                  .header("Authorization", "Bearer " + token)
                                  .retryFor(1min));
  const auto refused = osprey::httpFailures(sink);

  const auto failed = refused.collect();
  CHECK_REFUSED(osprey::httpFailures(alerts.forEach([](const Alert&) {})), "writeHttp");
  env.execute();
  REQUIRE(failed.get().size() == 1);
  CHECK(failed.get()[0].body == R"({"team":"..","text":"a team that no path can have"})");
  CHECK(test::contains(failed.get()[0].message, "cannot be in a URL's path"));
}

struct OverLimit {
  struct State {};
  using Shared = int;
  using Context = osprey::KeyContext<int, int, Shared>;

  static void onBroadcast(int rule, int& limit) { limit = rule; }
  static void process(int amount, State& /*state*/, Context& context) {
    if (amount > context.shared()) context.push(amount);
  }
};

TEST_CASE("the manual's shared script") {
  osprey::Environment env;
  const osprey::Timestamp noon{12h};

  const osprey::TestScript script;
  osprey::TestStream<int> limits{script};
  osprey::TestStream<int> amounts{script};
  limits.add(100, noon);
  amounts.add(70, noon);
  limits.add(50, noon);
  amounts.add(60, noon);  // the only one over its limit

  const auto over = env.from(amounts)
                        .groupByKey(std::identity{})
                        .process<int>(env.from(limits).broadcast(), OverLimit{})
                        .collect();
  env.execute();
  CHECK(over.get() == std::vector{60});
}

}  // namespace docs_alerts_test
