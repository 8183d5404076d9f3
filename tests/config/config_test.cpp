#include <cstdlib>
#include <map>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace config_test {

using osprey::Config;
using osprey::detail::ConfigAccess;

struct Venue {
  std::string host = "localhost";
  int port = 9000;
  std::chrono::milliseconds timeout = 250ms;
  std::vector<std::string> symbols;
};
OSPREY_FIELDS(Venue, host, port, timeout, symbols);

TEST_CASE("scalars, durations, lists and maps are read as their types") {
  const Config config = Config::fromYaml(R"(
    a: {flag: true, count: 12, ratio: 0.5, text: "007"}
    waits: [250ms, 10s, 5min, 1h]
    limits: {x: 1, y.z: 2})");
  CHECK(config.get<bool>("a.flag"));
  CHECK(config.get<int>("a.count") == 12);
  CHECK(config.get<double>("a.ratio") == 0.5);
  CHECK(config.get<std::string>("a.text") == "007");
  using Waits = std::vector<std::chrono::milliseconds>;
  CHECK(config.get<Waits>("waits") == Waits{250ms, 10s, 5min, 1h});
  using Limits = std::map<std::string, int>;
  CHECK(config.get<Limits>("limits") == Limits{{"x", 1}, {"y.z", 2}});
  CHECK(config.has("a"));
  CHECK_FALSE(config.has("a.missing"));
  CHECK(config.get("a.missing", 7) == 7);
}

TEST_CASE("a struct's member initialisers fill what is not given") {
  const auto venue = Config::fromYaml("venue: {port: 1, symbols: [a, b]}").get<Venue>("venue");
  CHECK(venue.host == "localhost");
  CHECK(venue.port == 1);
  CHECK(venue.timeout == 250ms);
  CHECK(venue.symbols == std::vector<std::string>{"a", "b"});
  CHECK(Config{}.get<Venue>("venue").port == 9000);
  CHECK(Config{}.set("copy", venue).get<Venue>("copy").symbols == venue.symbols);
}

TEST_CASE("each layer overrides the ones below it, in whatever order they are added") {
  test::Folder folder;
  Config config;
  config.set("a", "set");
  ConfigAccess::addFlag(config, "-D", "a", "flag");
  ConfigAccess::addFlag(config, "-D", "b", "flag");
  ConfigAccess::addFile(config, folder.write("1.yaml", "{a: early, b: early, c: early, d: early}"));
  ConfigAccess::addFile(config, folder.write("2.yaml", "{a: late, b: late, c: late}"));
  config.addDefaults(Config::fromYaml("{a: default, d: default, e: default}"));
  std::vector<std::string> values;
  for (const char* key : {"a", "b", "c", "d", "e", "f"})
    values.push_back(config.get(key, "fallback"));
  CHECK(values == std::vector<std::string>{"set", "flag", "late", "early", "default", "fallback"});
}

TEST_CASE("a wrong value names its file, line and key, and never falls back") {
  test::Folder folder;
  const Config config = Config::fromFile(folder.write(
      "app.yaml", "venue:\n  port: many\nsmall: 300\nwait: 10\nempty:\nlist: [1, x]\n"));
  CHECK_REFUSED(config.get<Venue>("venue"), "app.yaml:2: venue.port: expected a whole number");
  CHECK_REFUSED(config.get<std::uint8_t>("small", 1),
                "app.yaml:3: small: expected a whole number from 0 to 255");
  CHECK_REFUSED(config.get("wait", 1s), "app.yaml:4: wait: expected a duration");
  CHECK_REFUSED(config.get("empty", 1), "app.yaml:5: empty");
  CHECK_REFUSED(config.get<std::vector<int>>("list"), "app.yaml:6: list[1]");
  CHECK_REFUSED(config.get("small.inner", 1), "small: expected a map");
  CHECK_REFUSED(config.get<int>("absent"), "absent is required");
}

TEST_CASE("a broken or missing file is refused with its place") {
  test::Folder folder;
  CHECK_REFUSED(Config::fromFile(folder.write("bad.yaml", "a: 1\nb: [1, 2\nc: }\n")), "bad.yaml:3");
  CHECK_REFUSED(Config::fromFile(folder.write("twice.yaml", "a: 1\na: 2\n")), "twice.yaml:2");
  CHECK_REFUSED(Config::fromFile(folder.path("absent.yaml")), "absent.yaml");
  CHECK_FALSE(Config::fromFile(folder.write("empty.yaml", "# nothing\n")).has("a"));
  CHECK(Config::fromFile(folder.write("dos.yaml",
                                      "\xEF\xBB\xBF"
                                      "a: 1\r\n"))
            .get<int>("a") == 1);
}

TEST_CASE("the merge key gives a value whole or not at all, and the first map is the strongest") {
  const auto config = osprey::Config::fromYaml(R"(
base: &base {limits: {low: 1, high: 9}, name: base, size: 1}
more: &more {<<: *base, name: more, extra: {a: 1}}
other: &other {name: other, extra: {b: 2}, own: 3}
use: {limits: {high: 5}, <<: [*more, *other]}
)");
  using Numbers = std::map<std::string, int>;
  CHECK(config.get<Numbers>("use.limits") == Numbers{{"high", 5}});
  CHECK(config.get<Numbers>("use.extra") == Numbers{{"a", 1}});
  CHECK(config.get<std::string>("use.name") == "more");
  CHECK(config.get<int>("use.size") + config.get<int>("use.own") == 4);
}

TEST_CASE("aliases of a long text or under a long key are refused before they fill the memory") {
  const std::string text(100'000, 'x');
  std::string aliases = "*a";
  for (int i = 0; i < 1000; ++i) aliases += ", *a";
  CHECK_REFUSED(osprey::Config::fromYaml("a: &a " + text + "\nb: [" + aliases + "]"),
                "more than 16 MB");
  CHECK_REFUSED(osprey::Config::fromYaml("a: &a 1\n? " + text + "\n: [" + aliases + "]"),
                "more than 16 MB");
}

TEST_CASE("aliases that multiply are refused before they fill the memory") {
  std::string yaml = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    const std::string name = "a" + std::to_string(level);
    yaml.append(name).append(": &").append(name).append(" [x");
    for (int i = 0; i < 10; ++i) yaml.append(", *a").append(std::to_string(level - 1));
    yaml += "]\n";
  }
  CHECK_REFUSED(Config::fromYaml(yaml), "more than");
}

TEST_CASE("variables come from the environment") {
  setenv("OSPREY_TEST_PORT", "81", 1);  // NOLINT(concurrency-mt-unsafe): no job is running
  const Config config = Config::fromYaml(R"(
    port: ${OSPREY_TEST_PORT}
    url: http://${OSPREY_TEST_UNSET:-here}:${OSPREY_TEST_PORT:-1}
    plain: $${OSPREY_TEST_PORT}
    secret: ${OSPREY_TEST_UNSET})");
  CHECK(config.get<int>("port") == 81);
  CHECK(config.get<std::string>("url") == "http://here:81");
  CHECK(config.get<std::string>("plain") == "${OSPREY_TEST_PORT}");
  CHECK_REFUSED(Config::fromYaml("a: ${A:-${B}}").get("a", ""), "cannot hold another");
  CHECK_REFUSED(config.get("secret", ""), "OSPREY_TEST_UNSET");
}

TEST_CASE("a flag that nothing reads is reported, with the key that was probably meant") {
  Config config;
  ConfigAccess::addFlag(config, "-D", "treshold", "5");
  ConfigAccess::addFlag(config, "-D", "used", "[1, 2]");
  CHECK(config.get("threshold", 1) == 1);
  CHECK(config.get<std::vector<int>>("used") == std::vector{1, 2});
  CHECK(ConfigAccess::unused(config) ==
        std::vector<std::string>{"-D: nothing reads treshold; did you mean threshold?"});
}

TEST_CASE("secrets are masked wherever they are shown, and read as they are") {
  const auto config = osprey::Config::fromYaml(R"(
    db: {Password: "${OSPREY_UNSET:-hush}", url: "redis://ada:hu@sh@host:1/2", home: "http://host/a"}
    users: [{name: ada, apiToken: hush}]
    ssl.key.pem: hush
    ssl.key.location: /plain
    client_secret: [hush]
    headers: {X-Team-Key: hush}
    hook: "https://chat.example/hooks/T1/hushhushhushhushhush1234?sig=hush"
    tokens: 7)");
  const std::string shown = osprey::detail::ConfigAccess::describe(config);
  CHECK(!test::contains(shown, "hu"));
  for (const char* plain : {"redis://ada:***@host:1/2", "http://host/a", "name: ada", "/plain",
                            "tokens: 7", "hooks/T1/***?***"}) {
    CHECK(test::contains(shown, plain));
  }
  CHECK(config.get<std::string>("db.Password") == "hush");
  CHECK_REFUSED(config.get<int>("db.Password"), "found '***'");
}

TEST_CASE("secrets are masked in text that is mistyped") {
  CHECK_REFUSED(osprey::Config::fromYaml("kafka:\n  sasl.password: @hush"),
                "in '  sasl.password:***'");
  const auto number = [](const char* text) {
    return osprey::Config{}.set("a", text).get<int>("a");
  };
  CHECK_REFUSED(number("{user: ada, password: hush"), "found '{user: ada, password:***'");
  CHECK_REFUSED(number("redis://host:1?token=hush"), "found 'redis://host:1?token=***'");
  CHECK_REFUSED(number("redis:/:hush@host"), "found 'redis:/:***@host'");
}

}  // namespace config_test
