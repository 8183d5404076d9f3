#include <osprey/plugin.hpp>

#include "support/checks.hpp"

namespace plugins_test {

using namespace osprey;
using PluginKind::Source;
using PluginKind::Transform;
using Numbers = StreamProducer<int>;

struct Bounds {
  int low = 0;
  int high = 100;
};
OSPREY_FIELDS(Bounds, low, high);

struct Listed {
  std::vector<int> values;
  Bounds bounds;
  std::optional<Duration> pause;
  std::string order = "rising";

  static void describe(Description<Listed>& plugin) {
    plugin.property(&Listed::values).required().check([](const std::vector<int>& given) {
      if (given.size() > 9) throw std::length_error{"that is too many"};
    });
    plugin.property(&Listed::pause).atLeast(1ms);
    plugin.property(&Listed::order).oneOf({"rising", "falling"});
  }

  Numbers build(Environment& env) const {
    std::vector<int> within;
    std::ranges::copy_if(values, std::back_inserter(within),
                         [&](int value) { return value >= bounds.low && value <= bounds.high; });
    return env.from(within);
  }
};
OSPREY_FIELDS(Listed, values, bounds, pause, order);

Numbers times(const Numbers& numbers, int factor) {
  return numbers.map([factor](int number) { return number * factor; });
}

struct Scale {
  int by = 2;

  static void describe(Description<Scale>& plugin) {
    plugin.property(&Scale::by).between(1, 10);
    plugin.output<int>("negated");
    plugin.output<int>("forgotten");
  }

  Numbers build(PluginContext& env, const Numbers& numbers) const {
    env.offer("negated", [numbers] { return times(numbers, -1); });
    return times(numbers, by);
  }
};
OSPREY_FIELDS(Scale, by);

struct Twice {
  static Numbers build(Environment& env, const Numbers& numbers) {
    const Plugin inner = env.usePlugin(Transform, "scale", "inner");
    return inner.connect(times(numbers, 2)).output<int>();
  }
};

struct Announce {
  static StreamConsumer build(Environment& /*env*/, const Numbers& numbers) {
    return numbers.to(publish("numbers"));
  }
};

struct Declared : Announce {
  static void describe(Description<Declared>& plugin) { plugin.stream("numbers"); }
};

/// Has its own output sent to a plugin too.
struct Audited {
  static void configure(Configurer& configurer) {
    configurer.usePlugin(PluginKind::Sink, "declared", "audit").connect(configurer.output<int>());
  }
  static void process(int number, Collector<int>& out) { out.push(number); }
};

struct WithPlugins : Environment {
  WithPlugins() {
    plugins().addSource<Listed>("listed").addTransform<Scale>("scale").addTransform<Twice>("twice");
    plugins().addSink<Announce>("announce").addSink<Declared>("declared");
  }

  Numbers listed(std::string_view yaml, const std::string& id = "in") {
    return usePlugin(Source, "listed", id, Config::fromYaml(yaml)).output<int>();
  }
};

TEST_CASE("plugins take their properties, merge their inputs and name their operators") {
  WithPlugins env;
  const Plugin scale = env.usePlugin(Transform, "scale", "big", Config{}.set("by", 10));
  scale.parallelism(3).connect(env.listed("{values: [1, 2, 50], bounds: {high: 9}}"),
                               env.listed("values: 7", "other"));
  const auto negated = scale.output<int>("negated").collect();
  const auto scaled = env.usePlugin(Transform, "twice", "both")
                          .connect(scale.output<int>())
                          .output<int>()
                          .collect();
  const RunReport report = env.execute();
  CHECK(test::sorted(scaled.get()) == std::vector{40, 80, 280});
  CHECK(test::sorted(negated.get()) == std::vector{-7, -2, -1});
  CHECK(report.at("big").parallelism == 3);
  for (const char* name : {"big/negated", "both", "both/inner"})
    CHECK(report.at(name).recordsOut == 3);
}

TEST_CASE("a wrong property is refused, with its place") {
  WithPlugins env;
  CHECK_REFUSED(env.listed(""), "in: listed needs the property 'values', which is a list");
  CHECK_REFUSED(env.listed("values: 1\norders: x"),
                ":2: in: listed has no property 'orders'; did you mean 'order'?");
  CHECK_REFUSED(env.listed("values: 1\norder: up"),
                ":2: in.order: expected rising or falling, found 'up'");
  CHECK_REFUSED(env.listed("values: 1\npause:"), ":2: in.pause has no value");
  CHECK_REFUSED(env.listed("values: 1, 2"), "write several values as [a, b]");
  CHECK_REFUSED(env.listed("values: 1\npause: 0s"), "expected a duration of at least 1ms");
  CHECK_REFUSED(env.listed("values: 1\nbounds: {hihg: 1}"),
                "in.bounds.hihg; the nearest is in.bounds.high");
  CHECK_REFUSED(env.listed("values: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"),
                "in.values: that is too many");
  CHECK_REFUSED(env.listed("{values: [x], order: up}"), "there are 2 mistakes");
  CHECK_REFUSED(env.usePlugin(Transform, "scale", "s", Config{}.set("by", 11)),
                "a whole number from 1 to 10");
}

TEST_CASE("a wrong use of a plugin is refused") {
  WithPlugins env;
  const Numbers numbers = env.listed("values: 1");
  const Plugin scale = env.usePlugin(Transform, "scale", "big");
  CHECK_REFUSED(env.usePlugin(Transform, "scael", "s"),
                "unknown plugin 'scael'; the nearest is 'scale'");
  CHECK_REFUSED(env.usePlugin(PluginKind::Sink, "scale", "s"), "is a transform, and no sink");
  CHECK_REFUSED(env.plugins().addTransform<Twice>("scale"),
                "each have a transform plugin named 'scale'");
  CHECK_REFUSED(scale.output<int>(), "big takes 1 input, and has been connected to 0");
  CHECK_REFUSED(scale.connect(env.from({'a'})), "big takes int, and not char");
  CHECK_REFUSED(scale.connect(WithPlugins{}.listed("values: 1")), "of its own environment");
  scale.connect(numbers);
  CHECK_REFUSED(scale.connect(numbers), "connected already");
  CHECK_REFUSED(scale.output<char>(), "big gives int, and not char");
  CHECK_REFUSED(scale.output<int>("negate"), "did you mean 'negated'?");
  CHECK_REFUSED(scale.output<int>("forgotten"), "does not offer");
  CHECK_REFUSED(env.usePlugin(PluginKind::Sink, "announce", "out").connect(numbers),
                "uses the stream 'numbers'");
  CHECK_REFUSED(env.plugins().load("missing.so"), "cannot load the plugins in 'missing.so'");
}

TEST_CASE("an operator asks for a plugin as it is configured") {
  WithPlugins env;
  env.listed("values: 1").transform<int>(Audited{}).name("own");
  const std::string plan = env.explain();
  CHECK(test::contains(plan, "own:TransformProducer[int]_2{1} -> audit:PublishProducer"));
  CHECK(test::contains(plan, "stream numbers[int] in this user's folder, written by audit"));
}

}  // namespace plugins_test
