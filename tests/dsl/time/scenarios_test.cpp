// Scenarios with known answers. Most of the figures are results that Apache Beam, Flink and Apex
// and the book Streaming Systems have published, adjusted to the rules in docs/time.md.
#include "script.hpp"

namespace scenarios_test {

using namespace test;
using enum osprey::Accumulation;

Step add(std::int64_t value, Ms time) { return {Step::Kind::Record, time, 0, value}; }
Step mark(Ms time) { return {Step::Kind::Watermark, time}; }
Step clock(Ms time) { return {Step::Kind::Clock, time}; }

struct Scenario {
  std::string name;
  Rules rules;
  std::vector<Step> steps;
  std::vector<Sum> panes;
  std::vector<Ms> dropped{};
};

// clang-format off
const std::vector<Step> game{
    mark(0), clock(299), add(5, 26), clock(339), add(7, 144), clock(360), mark(120), clock(373),
    add(3, 219), clock(399), add(4, 259), clock(426), add(8, 186), clock(439), add(3, 399),
    clock(450), mark(240), clock(460), mark(360), clock(499), add(9, 85), clock(519), add(8, 446),
    clock(540), add(1, 466), clock(570), mark(510), clock(600)};

const std::vector<Scenario> scenarios{
    {"records beyond the lateness are dropped",
     {.size = 10, .lateness = 20, .early = {.count = 3}},
     {add(1, 1), add(2, 2), add(10, 10), add(11, 11), add(80, 80), add(81, 81), mark(100),
      add(7, 7), add(8, 8), add(17, 17), add(18, 18), add(82, 82)},
     {{'o', 0, 10, 3}, {'o', 10, 20, 21}, {'o', 80, 90, 161}, {'l', 80, 90, 243}},
     {7, 8, 17, 18}},
    {"early panes that discard",
     {.size = 10, .mode = Discarding, .early = {.count = 2}},
     {add(1, 1), add(2, 2), add(4, 4), add(14, 14), add(5, 5), add(18, 18), add(6, 6), mark(100)},
     {{'e', 0, 10, 3}, {'e', 0, 10, 9}, {'e', 10, 20, 32}, {'o', 0, 10, 6}}},
    {"a session grows between panes",
     {.gap = 10, .lateness = 100, .early = {.count = 2}, .late = {.count = 3}},
     {add(1, 1), add(2, 2), add(3, 3), add(4, 4), add(5, 5), mark(100), add(1, 1), add(3, 3),
      add(4, 4)},
     {{'e', 1, 12, 3}, {'e', 1, 14, 10}, {'o', 1, 15, 15}, {'l', 1, 15, 23}}},
    {"early panes by the clock",
     {.size = 1200000, .lateness = 3600000, .early = {.delay = 300000}, .late = {.delay = 600000}},
     {add(3, 3000), add(2, 60000), clock(600000), clock(1320000), add(3, 22000), clock(1920000),
      add(2, 120000)},
     {{'e', 0, 1200000, 5}, {'e', 0, 1200000, 8}, {'o', 0, 1200000, 10}}},
    {"late panes by the clock",
     {.size = 1200000, .lateness = 3600000, .early = {.delay = 300000}, .late = {.delay = 600000}},
     {clock(600000), mark(180000), add(3, 60000), add(4, 120000), mark(4740000), add(2, 0),
      add(5, 60000), add(3, 180000), clock(1320000), add(9, 60000), add(1, 180000)},
     {{'o', 0, 1200000, 7}, {'l', 0, 1200000, 17}, {'l', 0, 1200000, 27}}},
    {"the last moment of a window still counts",
     {.size = 1200000, .lateness = 3600000, .early = {.delay = 300000}, .late = {.delay = 600000}},
     {add(12, 0), mark(1199999), add(3, 0), add(3, 180000), mark(1200000), mark(4860000),
      add(3, 1195000)},
     {{'o', 0, 1200000, 18}},
     {1195000}},
    {"a tumbling window has ended",
     {.size = 2000},
     {add(1, 1000), mark(1986), add(1, 1980), mark(2000), add(1, 1998), add(1, 2001), mark(3000),
      mark(4000)},
     {{'o', 0, 2000, 2}, {'o', 2000, 4000, 1}},
     {1998}},
    {"some of a record's sliding windows have ended",
     {.size = 3000, .slide = 1000},
     {add(1, 1000), mark(2000), add(1, 2000), mark(3001), add(1, 2400), add(1, 2400),
      add(1, 3900), mark(6001), mark(25001)},
     {{'o', -1000, 2000, 1}, {'o', 0, 3000, 2}, {'o', 1000, 4000, 5}, {'o', 2000, 5000, 4},
      {'o', 3000, 6000, 1}}},
    {"all of a record's sliding windows have ended",
     {.size = 3000, .slide = 1000},
     {mark(3001), add(1, 3001), add(1, 3001), mark(6001), add(1, 3001), mark(25001)},
     {{'o', 1000, 4000, 2}, {'o', 2000, 5000, 2}, {'o', 3000, 6000, 2}},
     {3001}},
    {"a session has expired",
     {.gap = 3000},
     {add(1, 1000), mark(2000), add(1, 2000), mark(4999), add(1, 4500), add(1, 8500), mark(7401),
      add(1, 7000), mark(11502), add(1, 11600), mark(14601), add(1, 10000), add(1, 14500),
      mark(20001)},
     {{'o', 1000, 11500, 5}, {'o', 11600, 14600, 1}, {'o', 14500, 17500, 1}},
     {10000}},
    {"a late record stretches a session",
     {.gap = 3000, .lateness = 10},
     {add(1, 1000), mark(2000), add(1, 2000), mark(4999), add(1, 4500), add(1, 8500), mark(7401),
      add(1, 7000), mark(11502), add(1, 11600), mark(14601), add(1, 10000), add(1, 14500),
      mark(20001)},
     {{'o', 1000, 11500, 5}, {'o', 11600, 14600, 1}, {'l', 10000, 14600, 2},
      {'o', 10000, 17500, 3}}},
    {"the same, discarding",
     {.gap = 3000, .lateness = 10, .mode = Discarding},
     {add(1, 1000), mark(2000), add(1, 2000), mark(4999), add(1, 4500), add(1, 8500), mark(7401),
      add(1, 7000), mark(11502), add(1, 11600), mark(14601), add(1, 10000), add(1, 14500),
      mark(20001)},
     {{'o', 1000, 11500, 5}, {'o', 11600, 14600, 1}, {'l', 10000, 14600, 1},
      {'o', 10000, 17500, 1}}},
    {"a late record joins two sessions",
     {.gap = 3000, .lateness = 10000},
     {add(1, 1000), mark(2000), add(1, 2000), mark(4999), add(1, 4500), add(1, 8500), mark(7401),
      add(1, 7000), mark(11502), add(1, 11600), mark(14601), add(1, 10000), add(1, 14500),
      mark(20001)},
     {{'o', 1000, 11500, 5}, {'o', 11600, 14600, 1}, {'l', 1000, 14600, 7}, {'o', 1000, 17500, 8}}},
    {"merged sessions retract their panes",
     {.gap = 2000, .mode = Retracting, .early = {.count = 1}},
     {add(2, 1100), add(3, 2000), add(4, 5000), add(3, 3500)},
     {{'e', 1100, 3100, 2}, {'r', 1100, 3100, 2}, {'e', 1100, 4000, 5}, {'e', 5000, 7000, 4},
      {'r', 1100, 4000, 5}, {'r', 5000, 7000, 4}, {'e', 1100, 7000, 12}, {'r', 1100, 7000, 12},
      {'o', 1100, 7000, 12}}},
    {"a game, with no early or late panes",
     {.size = 120},
     game,
     {{'o', 0, 120, 5}, {'o', 120, 240, 18}, {'o', 240, 360, 4}, {'o', 360, 480, 12}},
     {85}},
    {"the game, with both",
     {.size = 120, .lateness = 86400000, .early = {.delay = 60}},
     game,
     {{'e', 0, 120, 5}, {'o', 0, 120, 5}, {'l', 0, 120, 14}, {'e', 120, 240, 10},
      {'o', 120, 240, 18}, {'e', 240, 360, 4}, {'o', 240, 360, 4}, {'e', 360, 480, 3},
      {'o', 360, 480, 12}}},
    {"the game, discarding",
     {.size = 120, .lateness = 86400000, .mode = Discarding, .early = {.delay = 60}},
     game,
     {{'e', 0, 120, 5}, {'l', 0, 120, 9}, {'e', 120, 240, 10}, {'o', 120, 240, 8},
      {'e', 240, 360, 4}, {'e', 360, 480, 3}, {'o', 360, 480, 9}}},
    {"the game, with a bound on lateness",
     {.size = 120, .lateness = 120, .early = {.delay = 60}},
     {mark(0), clock(299), add(5, 26), clock(339), add(7, 144), clock(360), mark(120), clock(373),
      add(3, 219), clock(399), add(4, 259), add(6, 53), clock(426), add(8, 186), clock(439),
      add(3, 399), clock(450), mark(240), clock(460), mark(360), clock(499), add(9, 85),
      clock(519), add(8, 446), clock(540), add(1, 466), clock(570), mark(510), clock(600)},
     {{'e', 0, 120, 5}, {'o', 0, 120, 5}, {'l', 0, 120, 11}, {'e', 120, 240, 10},
      {'o', 120, 240, 18}, {'e', 240, 360, 4}, {'o', 240, 360, 4}, {'e', 360, 480, 3},
      {'o', 360, 480, 12}},
     {85}},
    {"the game, in sessions",
     {.gap = 60, .lateness = 86400000, .early = {.delay = 60}},
     game,
     {{'e', 26, 86, 5}, {'o', 26, 86, 5}, {'e', 144, 204, 7}, {'e', 144, 319, 22},
      {'o', 144, 319, 22}, {'e', 399, 459, 3}, {'l', 26, 319, 36}, {'e', 399, 526, 12},
      {'o', 399, 526, 12}}},
    {"sessions that touch stay apart",
     {.gap = 10},
     {add(1, 10), add(1, 0)},
     {{'o', 0, 10, 1}, {'o', 10, 20, 1}}},
    {"the record that joins sessions comes last",
     {.gap = 10},
     {add(1, 16), add(1, 0), add(1, 8)},
     {{'o', 0, 26, 3}}},
    {"times before the epoch",
     {.size = 10},
     {add(1, -11), add(1, -10), add(1, -1), add(1, 0)},
     {{'o', -20, -10, 1}, {'o', -10, 0, 2}, {'o', 0, 10, 1}}},
    {"windows with an offset",
     {.size = 10, .offset = 3},
     {add(1, 2), add(1, 3), add(1, 12), add(1, 13)},
     {{'o', -7, 3, 1}, {'o', 3, 13, 2}, {'o', 13, 23, 1}}},
    {"a size that is no multiple of the slide",
     {.size = 10, .slide = 4},
     {add(1, 9), add(1, 10)},
     {{'o', 0, 10, 1}, {'o', 4, 14, 2}, {'o', 8, 18, 2}}},
};
// clang-format on

constexpr int keys = 6;

std::vector<Step> forEveryKey(const std::vector<Step>& steps) {
  std::vector<Step> all;
  for (Step step : steps) {
    for (; step.key < (step.kind == Step::Kind::Record ? keys : 1); ++step.key) all.push_back(step);
  }
  return all;
}

TEST_CASE("each scenario gives its answer for every key, at any parallelism and batch size") {
  for (const Scenario& scenario : scenarios) {
    for (const auto& run : {std::pair{1, 1}, {1, 1024}, {3, 1}, {3, 1024}}) {
      INFO(scenario.name, ", parallelism ", run.first, ", batch size ", run.second);
      auto outcomes = play(scenario.rules, forEveryKey(scenario.steps),
                           withParallelism(run.first).set("osprey.batch.size", run.second));
      for (int key = 0; key < keys; ++key) {
        REQUIRE(byWindow(outcomes[key].panes) == byWindow(scenario.panes));
        REQUIRE(outcomes[key].dropped == scenario.dropped);
      }
    }
  }
}

}  // namespace scenarios_test
