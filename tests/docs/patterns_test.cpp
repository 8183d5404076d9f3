// The example that docs/patterns.md quotes, word for word.
#include <osprey/osprey.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace docs_patterns_test {

struct Login {
  osprey::Timestamp time;
  std::string user;
  std::string result;
  std::string host;
};
OSPREY_FIELDS(Login, time, user, result, host);

auto findTakeovers(const osprey::StreamProducer<Login>& logins) {
  const auto takeover =
      osprey::pattern<Login>("failed", [](const Login& login) { return login.result == "denied"; })
          .times(3)
          .followedBy("success",
                      [](const Login& login, const osprey::Matched<Login>& soFar) {
                        return login.result == "ok" && login.host != soFar["failed"].back().host;
                      })
          .notFollowedBy("confirmed",
                         [](const Login& login) { return login.result == "confirmed"; })
          .within(5min);
  return logins.eventTime(&Login::time).groupByKey(&Login::user).match(takeover);
}

TEST_CASE("the manual's pattern, and its matches as JSON and through a codec") {
  std::vector<Login> logins;
  for (const char* user : {"ann", "bob"}) {
    for (const char* result : {"denied", "denied", "denied", "ok"})
      logins.push_back({osprey::Timestamp{1s * logins.size()}, user, result, result});
  }
  logins.push_back({osprey::Timestamp{1min}, "bob", "confirmed", ""});

  const test::Folder folder;
  osprey::Environment env;
  const auto matches = findTakeovers(env.from(logins));
  matches.to(osprey::writeJsonLines(folder.path("out")));
  const auto found = matches.collect();
  env.execute();

  REQUIRE_EQ(found.get().size(), 1);
  std::string bytes;
  osprey::Writer{bytes}.write(found.get().front());
  const auto match = osprey::Reader{bytes}.read<osprey::Match<std::string, Login>>();
  CHECK_EQ(match.steps["failed"].size(), 3);
  CHECK(folder.read("out").starts_with(
      R"({"key":"ann","start":"1970-01-01T00:00:00Z","end":"1970-01-01T00:00:03Z","steps":{"failed":[{)"));
  CHECK(folder.read("out").ends_with("\"host\":\"ok\"}],\"confirmed\":[]}}\n"));
}

}  // namespace docs_patterns_test
