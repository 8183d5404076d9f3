// Publishes an alert for each large trade. Run alert_digest beside it, before or after.
//
//   alert_feed [TICKS] [-D least=100]
#include "alert.hpp"

namespace {

using namespace std::chrono_literals;

struct Tick {
  osprey::Timestamp time;
  std::string symbol;
  double volume = 0;
};
OSPREY_FIELDS(Tick, time, symbol, volume);

void build(osprey::Environment& env) {
  const std::string path = env.args().empty() ? SAMPLE_DATA "/ticks.csv" : env.args().front();
  const auto least = env.property("least", 100.0);

  env.from(osprey::readCsv<Tick>(path))
      .eventTime(&Tick::time, osprey::outOfOrder(5s))
      .filter([least](const Tick& tick) { return tick.volume >= *least; })
      .map([](const Tick& tick) { return Alert{tick.symbol, tick.volume}; })
      .to(osprey::publish("alerts"));
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
