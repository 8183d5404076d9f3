// Keeps each team's score for each ten-minute round up to date: early while the round is played, on
// time when it ends, and late when a phone comes back online. Each new score retracts the last.
#include <iostream>
#include <osprey/osprey.hpp>

namespace {

using namespace std::chrono_literals;

struct Score {
  std::string team;
  int points = 0;
};

constexpr osprey::Timestamp kickOff{};

osprey::TestStream<Score> game() {
  return osprey::TestStream<Score>{}
      .add({"red", 3}, kickOff + 1min)
      .add({"blue", 5}, kickOff + 2min)
      .advanceProcessingTime(1min)
      .add({"red", 4}, kickOff + 8min)
      .advanceWatermark(kickOff + 10min)
      .add({"blue", 6}, kickOff + 9min)
      .add({"red", 2}, kickOff + 12min)
      .advanceWatermark(kickOff + 45min)
      .add({"red", 9}, kickOff + 3min);
}

void build(osprey::Environment& env) {
  const auto rounds = env.from(game())
                          .groupByKey(&Score::team)
                          .window(osprey::tumbling(10min))
                          .trigger(osprey::atWatermark().early(osprey::every(30s)))
                          .allowedLateness(30min)
                          .accumulation(osprey::Accumulation::Retracting);

  rounds.aggregate(osprey::sum(&Score::points))
      .map([](const auto& pane) {
        const auto round = 1 + ((pane.window.start - kickOff) / 10min);
        return std::tuple{pane.retraction ? '-' : '+', round, pane.key, pane.value, pane.timing};
      })
      .print();

  rounds.dropped().forEach([](const Score& score) {
    std::cerr << score.points << " points for " << score.team << " came too late\n";
  });
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
