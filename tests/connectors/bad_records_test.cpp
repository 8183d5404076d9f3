#include "connectors/jobs.hpp"

namespace bad_records_test {

using osprey::BadRecord;
using test::Sale;
using test::Sales;

template <class Source>
std::pair<Sales, std::vector<BadRecord>> goodAndBad(const Source& source) {
  osprey::Environment env;
  const auto stream = env.from(source);
  const auto good = stream.collect();
  const auto bad = stream.badRecords().collect();
  env.execute();
  return {good.get(), bad.get()};
}

TEST_CASE("a bad record fails the job, is skipped and counted, or is a record of its own") {
  test::Texts texts;
  const auto source = texts.csv<Sale>("shop,amount\n\"a\nb\",1\nc, 2x\r\nd,3\n");
  const std::string message =
      texts.path("1.csv") + ", line 4, column 'amount': '2x' is not a number";
  CHECK_REFUSED(test::recordsOf(source), message.c_str());

  const auto [good, bad] = goodAndBad(source);
  CHECK(good == Sales{{"a\nb", 1}, {"d", 3}});
  CHECK(bad == std::vector<BadRecord>{{texts.path("1.csv"), 4, "amount", "2x", "c, 2x", message}});

  test::Capture errors{stderr};
  osprey::Environment env;
  const auto kept = env.from(source.skipBadRecords()).name("sales").collect();
  const osprey::RunReport report = env.execute();
  CHECK(test::contains(errors.text(), message));
  CHECK(kept.get() == good);
  CHECK(report.at("sales").recordsOut == 2);
  CHECK(report.at("sales").recordsDropped == 1);
  CHECK(report.warnings.size() == 1);
}

TEST_CASE("a bad record does not spoil its neighbours") {
  test::Texts texts;
  const auto check = [](const auto& source, std::uint64_t line, std::string_view cause) {
    const auto [good, bad] = goodAndBad(source.maxRecordBytes(100));
    CHECK(good == Sales{{"a", 1}, {"b", 2}});
    REQUIRE(bad.size() == 1);
    CAPTURE(bad[0].message);
    CHECK(bad[0].line == line);
    CHECK(test::contains(bad[0].message, cause));
    CHECK(bad[0].text.size() <= 1024);
  };
  const auto csv = [&](const std::string& row) {
    return texts.csv<Sale>("shop,amount\na,1\n" + row + "\n\"b\",2\n");
  };
  check(csv("\"open,5"), 3, "is not closed");
  check(csv("x"), 3, "the row has 1 cell, but the header on line 1 has 2");
  check(csv("x,1,5"), 3, "needs quotes");
  check(csv("\xFF,5"), 3, "not UTF-8");
  check(csv(std::string(300'000, 'x')), 3, "longer than 100 bytes");
  check(texts.csv<Sale>("shop,amount\n\"open,5\na,1\nb,2"), 2, "is not closed");
  check(texts.json<Sale>(
            "{\"shop\":\"a\",\"amount\":1}\n{\"shop\":\"x\n{\"shop\":\"b\",\"amount\":2}"),
        2, "is not JSON");
}

struct OddOnly {
  using Output = int;
  int last = 0;

  osprey::Poll next(osprey::Collector<int>& out, osprey::Rejects& rejects) {
    ++last % 2 == 1 ? out.push(last) : rejects.push({.message = std::to_string(last) + " is even"});
    return last < 3 ? osprey::Poll::More : osprey::Poll::Done;
  }
};

TEST_CASE("a user's spout rejects records as the connectors do") {
  CHECK_REFUSED(test::recordsOf(OddOnly{}), "2 is even");
  osprey::Environment env;
  const auto numbers = env.from(OddOnly{});
  const auto odd = numbers.collect();
  const auto even = numbers.badRecords().map(&BadRecord::message).collect();
  env.execute();
  CHECK(odd.get() == std::vector{1, 3});
  CHECK(even.get() == test::Strings{"2 is even"});
  CHECK_REFUSED(osprey::Environment{}.from({1}).badRecords(), "for a connector");
}

}  // namespace bad_records_test
