// A recovery mode for each operator.
#include "recovery/runs.hpp"

namespace guarantees_test {

using namespace test;
using osprey::Environment;

std::string planWith(const std::map<std::string, std::string>& guarantees) {
  Runs runs;
  for (const auto& [name, guarantee] : guarantees)
    runs.config.set("osprey.operators." + name + ".guarantee", guarantee);
  Environment env{runs.config};
  const Text counts = numbered(env.from(Words{}).name("words")).name("counts");
  counts.to(osprey::writeLines(runs.path("out"))).name("file");
  counts.forEach([](const std::string&) {}).name("pager");
  env.from(osprey::readLines("-"))
      .name("typed")
      .to(osprey::writeLines(runs.path("echo")))
      .name("echo");
  return env.explain();
}

/// What the plan says that the sink gets.
std::string promiseOf(const std::string& sink, const std::string& plan) {
  const std::size_t start =
      plan.find(" promises ", plan.rfind(sink + ':', plan.rfind(" promises ")));
  return plan.substr(start + sizeof "promises ",
                     plan.find_first_of(",\n", start) - start - sizeof "promises ");
}

TEST_CASE("the plan shows what each sink gets") {
  const std::string plain = planWith({});
  CHECK(promiseOf("file", plain) == "exactly-once");
  CHECK(promiseOf("pager", plain) == "at-least-once");
  const std::string paging = planWith({{"pag*", "at-most-once"}});
  CHECK(promiseOf("file", paging) == "exactly-once");
  CHECK(promiseOf("pager", paging) == "at-most-once");
  CHECK(promiseOf("file", planWith({{"counts", "at-least-once"}})) == "at-least-once");
}

TEST_CASE("a combination that cannot hold is refused") {
  CHECK_REFUSED(planWith({{"pager", "exactly-once"}}), "pager cannot be exactly-once");
  CHECK_REFUSED(planWith({{"echo", "at-least-once"}}), "since typed promises at-most-once");
  CHECK_REFUSED(planWith({{"counts", "at-least-once"}, {"file", "exactly-once"}}),
                "since counts is at-least-once");
  CHECK_REFUSED(planWith({{"pagr", "at-most-once"}}), "matches no operator");
}

TEST_CASE("through failures, an at-most-once sink repeats nothing while the counts stay exact") {
  Runs runs;
  runs.config.set("osprey.operators.pager.guarantee", "at-most-once")
      .set("osprey.checkpoint.interval", 2ms)
      .set("osprey.batch.size", 8);
  constexpr int total = 400;
  Strings paged;
  const auto runUntil = [&](int failAt) {
    Environment env{runs.config};
    const Text counts = numbered(env.generate(total,
                                              [failAt](std::uint64_t index) {
                                                if (std::cmp_equal(index, failAt))
                                                  throw osprey::Error{"crash"};
                                                std::this_thread::sleep_for(200us);
                                                return std::string{"a"};
                                              })
                                     .parallelism(1)
                                     .name("words"))
                            .name("counts");
    counts.to(osprey::writeLines(runs.path("out"))).name("out");
    counts.forEach([&](const std::string& count) { paged.push_back(count); }).name("pager");
    env.execute();
  };
  for (const int failAt : {90, 150, 151, 300}) CHECK_REFUSED(runUntil(failAt), "crash");
  runUntil(-1);

  Strings all;
  for (int count = 1; count <= total; ++count) all.push_back("a" + std::to_string(count));
  CHECK(linesOf(runs.read("out")) == sorted(all));
  CHECK(std::ranges::includes(sorted(all), sorted(paged)));
  CHECK(paged.back() == all.back());
}

}  // namespace guarantees_test
