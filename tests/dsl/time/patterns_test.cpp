// `match`, on examples and against a model.
#include <random>

#include "pattern_model.hpp"
#include "recovery/runs.hpp"
#include "script.hpp"

namespace patterns_test {

using namespace pattern_model;
using osprey::Environment;
using osprey::Skip;
using test::at;
using test::sorted;
using test::Strings;
using Pattern = osprey::Pattern<Event>;
using Match = osprey::Match<int, Event>;

constexpr int keys = 3;
constexpr std::int64_t disorder = 6;

osprey::Timestamp timeOf(const Event& event) { return at(event.time); }

std::string textOf(const Ids& ids) {
  std::string text;
  for (const std::vector<int>& step : ids) {
    for (const int id : step) text += std::to_string(id) + ' ';
    text += "| ";
  }
  return text;
}

std::string show(const Match& match) {
  Ids ids;
  for (const auto& [name, events] : match.steps) {
    ids.emplace_back();
    for (const Event& event : events) ids.back().push_back(event.id);
  }
  return textOf(ids);
}

template <class F>
Pattern withStep(const Pattern& pattern, const Step& step, const std::string& name, F fits) {
  if (step.how == Next) return pattern.next(name, fits);
  if (step.how == FollowedBy) return pattern.followedBy(name, fits);
  return step.how == NotNext ? pattern.notNext(name, fits) : pattern.notFollowedBy(name, fits);
}

Pattern patternOf(const Rules& rules) {
  Pattern pattern = osprey::pattern<Event>(
      "0", [first = rules.steps.front()](const Event& event) { return first.has(event); });
  for (std::size_t index = 0; const Step& step : rules.steps) {
    const auto alone = [step](const Event& event) { return step.has(event); };
    const auto related = [step](const Event& event, const osprey::Matched<Event>& soFar) {
      return step.has(event) && event.host != soFar["0"].back().host;
    };
    if (const std::string name = std::to_string(index++); index > 1) {
      pattern = step.otherHost ? withStep(pattern, step, name, related)
                               : withStep(pattern, step, name, alone);
    }
    pattern = step.most == 0 ? pattern.atLeast(step.least) : pattern.times(step.least, step.most);
    if (step.optional) pattern = pattern.optional();
    if (step.consecutive) pattern = pattern.consecutive();
  }
  return pattern.within(1ms * rules.within).skip(rules.skip);
}

class Problem {
 public:
  explicit Problem(unsigned seed) : random_{seed} {
    rules.within = 4 + below(25);
    rules.skip = static_cast<Skip>(below(3));
    const bool relates = below(3) == 0;
    for (int left = 1 + below(4); left > 0; --left) addStep(relates);

    std::vector<std::pair<std::int64_t, Event>> byArrival;
    for (int id = 0, time = 0; id < 90; ++id, time += below(3)) {
      const Event event{below(keys), time, static_cast<unsigned>(below(4)), below(2), id};
      byKey_.at(event.key).push_back(event);
      byArrival.emplace_back(time + below(disorder), event);
    }
    std::ranges::sort(byArrival, {}, [](const auto& each) { return each.first; });
    for (const auto& [arrival, event] : byArrival) events.push_back(event);
  }

  int below(std::int64_t limit) { return static_cast<int>(random_() % limit); }

  [[nodiscard]] Strings wanted() const {
    Strings lines;
    for (const std::vector<Event>& own : byKey_) {
      for (const Ids& ids : Model{rules, own}.matches()) lines.push_back(textOf(ids));
    }
    return sorted(lines);
  }

  [[nodiscard]] test::Text matchesIn(const osprey::StreamProducer<Event>& stream) const {
    return stream.eventTime(timeOf, osprey::outOfOrder(1ms * disorder))
        .groupByKey(&Event::key)
        .inTimeOrder(&Event::id)
        .match(patternOf(rules))
        .map(show);
  }

  Rules rules;
  std::vector<Event> events;

 private:
  void addStep(bool relates) {
    const bool isFirst = rules.steps.empty();
    const std::array kinds{FollowedBy, FollowedBy, FollowedBy, Next, NotNext, NotFollowedBy};
    Step step{isFirst ? FollowedBy : kinds.at(below(kinds.size())), 1U << below(4)};
    step.otherHost = relates && !isFirst && below(2) == 0;
    if (!step.negative()) {
      step.kinds |= 1U << below(4);
      step.optional = !isFirst && !rules.steps.back().negative() && below(4) == 0;
      if (below(2) == 0) {
        step.least = 1 + below(2);
        step.most = below(2) == 0 ? 0 : step.least + below(3);
        step.consecutive = below(3) == 0;
      }
    }
    rules.steps.push_back(step);
  }

  std::mt19937 random_;
  std::array<std::vector<Event>, keys> byKey_;
};

TEST_CASE("random patterns give the model's matches, in any order of arrival") {
  std::size_t matches = 0;
  for (unsigned seed = 1; seed <= 600; seed += test::stride()) {
    CAPTURE(seed);
    Problem problem{seed};
    Environment env{test::withParallelism(1 + problem.below(3))
                        .set("osprey.batch.size", 1 + problem.below(30))};
    const auto got = problem.matchesIn(env.from(problem.events)).collect();
    env.execute();
    REQUIRE_EQ(sorted(got.get()), problem.wanted());
    matches += got.get().size();
  }
  CHECK_GT(matches, 500);
}

TEST_CASE("random patterns give the model's matches through stops, rescaling and the disk") {
  for (unsigned seed = 1001; seed <= 1020; seed += test::stride()) {
    CAPTURE(seed);
    Problem problem{seed};
    test::Runs runs;
    test::Words numbers;
    Strings got;
    while (!numbers.ends) {
      for (int left = 1 + problem.below(40); left > 0 && !numbers.ends; --left) {
        numbers.words.push_back(std::to_string(numbers.words.size()));
        numbers.ends = numbers.words.size() == problem.events.size();
      }
      runs.config.set("osprey.parallelism", 1 + problem.below(3))
          .set("osprey.batch.size", 3)
          .set("osprey.state.memory", problem.below(3) == 0 ? "1KB" : "auto");
      got = runs.run(numbers, [&](const test::Text& words) {
        return problem.matchesIn(words.map(
            [&](const std::string& number) { return problem.events[std::stoul(number)]; }));
      });
    }
    REQUIRE_EQ(got, problem.wanted());
  }
}

auto is(char kind) {
  return [kind](const Event& event) { return event.kind == static_cast<unsigned>(kind); };
}

/// One event for each letter, whose id and time are its position.
std::vector<Event> eventsOf(std::string_view letters) {
  std::vector<Event> events;
  for (int id = 0; const char letter : letters) {
    events.push_back({7, id, static_cast<unsigned>(letter), 0, id});
    ++id;
  }
  return events;
}

auto matchAll(Environment& env, const std::vector<Event>& events, const Pattern& pattern) {
  return env.from(events)
      .eventTime(timeOf, osprey::ascending())
      .groupByKey(&Event::key)
      .match(pattern)
      .name("found");
}

void run(const std::vector<Event>& events, const Pattern& pattern) {
  Environment env;
  matchAll(env, events, pattern).forEach([](const Match& /*match*/) {});
  env.execute();
}

TEST_CASE("an attempt whose time runs out is given with what it had, and is not a dropped record") {
  Environment env;
  const auto matches = matchAll(
      env, eventsOf("aab.....abc.a"),
      osprey::pattern<Event>("a", is('a')).followedBy("b", is('b')).next("c", is('c')).within(3ms));
  const auto found = matches.collect();
  const auto timedOut = matches.timedOut().map(show).collect();
  const osprey::RunReport report = env.execute();
  REQUIRE_EQ(found.get().size(), 1);
  const Match& match = found.get().front();
  CHECK(std::tuple{match.key, match.start, match.end} == std::tuple{7, at(8), at(10)});
  CHECK_REFUSED(match.steps["d"], "the pattern has no step 'd'");
  // The attempt that starts at 1 ends at the record after `b`, before its time runs out.
  CHECK_EQ(timedOut.get(), Strings{"0 | 2 | | ", "12 | | | "});
  CHECK_EQ(report.at("found").recordsDropped, 0);
}

TEST_CASE("a match that waits for its deadline is not late for the next window") {
  Environment env;
  const auto windows =
      matchAll(env, eventsOf("a.........a.b.......a........."),
               osprey::pattern<Event>("a", is('a')).notFollowedBy("b", is('b')).within(5ms))
          .windowAll(osprey::tumbling(2ms));
  const auto starts = windows.count().map([](const auto& pane) { return pane.window.start; });
  const auto got = starts.map(test::msOf).collect();
  env.execute();
  CHECK_EQ(got.get(), std::vector<test::Ms>{4, 24});
}

TEST_CASE("a late record goes to dropped, or with no watermarks chosen is put in order") {
  std::vector<Event> events = eventsOf("ab.");
  std::swap(events[1], events[2]);
  const Pattern pattern = osprey::pattern<Event>("a", is('a')).next("b", is('b')).within(1s);
  Environment env;
  const auto matches = matchAll(env, events, pattern);
  const auto found = matches.map(show).collect();
  const auto dropped = matches.dropped().map(&Event::id).collect();
  const auto sortedFirst =
      env.from(events).eventTime(timeOf).groupByKey(&Event::key).match(pattern).map(show).collect();
  env.execute();
  CHECK(found.get().empty());
  CHECK_EQ(dropped.get(), std::vector{1});
  CHECK_EQ(sortedFirst.get(), Strings{"0 | 1 | "});
}

TEST_CASE("partial matches are freed at their deadline") {
  const auto stateBytes = [](int count) {
    test::Runs runs;
    test::Words numbers;
    while (std::ssize(numbers.words) < count)
      numbers.words.push_back(std::to_string(numbers.words.size()));
    runs.run(numbers, [](const test::Text& words) {
      return words
          .map([](const std::string& word) {
            const int id = std::stoi(word);
            return Event{id % 2 == 0 ? 0 : id, id, 'a'};
          })
          .eventTime(timeOf, osprey::ascending())
          .groupByKey(&Event::key)
          .match(osprey::pattern<Event>("a", is('a')).followedBy("b", is('b')).within(20ms))
          .name("found")
          .map(show);
    });
    return runs.report.at("found").tasks.front().stateBytes;
  };
  CHECK_LT(stateBytes(5000), 2 * stateBytes(100));
}

TEST_CASE("too many partial matches fail the job, with the key and the step") {
  const Pattern pattern =
      osprey::pattern<Event>("a", is('a')).atLeast(1).followedBy("b", is('b')).within(1h);
  const std::vector<Event> events = eventsOf(std::string(450, 'a'));
  run(events, pattern);
  CHECK_REFUSED(run(events, pattern.skip(Skip::None)),
                "the key '7' has more than 100000 partial matches, and most of them wait at the "
                "step 'b'");
  CHECK_REFUSED(
      run(eventsOf(std::string(100'010, 'a')),
          osprey::pattern<Event>("a", is('a')).times(3).followedBy("b", is('b')).within(1h)),
      "more than 100000 partial matches");
}

TEST_CASE("a pattern that makes no sense is refused") {
  const Pattern unbounded = osprey::pattern<Event>("a", is('a'));
  const Pattern a = unbounded.within(1s);
  const Pattern negative = a.notFollowedBy("b", is('b'));
  for (const auto& [pattern, cause] : std::vector<std::pair<Pattern, std::string>>{
           {unbounded, "found: the pattern needs within"},
           {a.within(0s), "the time of within"},
           {a.next("a", is('b')), "two steps are named 'a'"},
           {a.next("", is('b')), "step 2 has no name"},
           {a.optional(), "the first step must take a record"},
           {a.times(-1), "cannot take -1 records"},
           {a.times(3, 2), "takes at most 2 records, which must be 3 or more"},
           {a.next("b", is('b')).times(0), "takes at most 0 records"},
           {negative.times(2), "cannot repeat or be optional"},
           {negative.followedBy("c", is('c')).optional(), "the negative step 'b' must hold"}}) {
    CHECK_REFUSED(run({}, pattern), cause.c_str());
  }
}

}  // namespace patterns_test
