// Writes a candle for each symbol and minute, as CSV, from ticks that are up to 5 s out of order.
//
//   stock_ticker [TICKS...] [-D output=FILE] [-D delay=5s] [--checkpoint-dir DIR]
#include <osprey/osprey.hpp>

namespace {

using namespace std::chrono_literals;

struct Tick {
  osprey::Timestamp time;
  std::string symbol;
  double price = 0;
  std::int64_t volume = 0;
};
OSPREY_FIELDS(Tick, time, symbol, price, volume);

struct Candle {
  std::string symbol;
  osprey::Timestamp minute;
  double open = 0;
  double high = 0;
  double low = 0;
  double close = 0;
  std::int64_t volume = 0;
};
OSPREY_FIELDS(Candle, symbol, minute, open, high, low, close, volume);

void build(osprey::Environment& env) {
  std::vector<std::string> paths = env.args();
  if (paths.empty()) paths = {SAMPLE_DATA "/ticks.csv"};
  const osprey::Config& config = env.config();

  env.from(osprey::readCsv<Tick>(paths))
      .name("ticks")
      .eventTime(&Tick::time, osprey::outOfOrder(config.get<osprey::Duration>("delay", 5s)))
      .groupByKey(&Tick::symbol)
      .window(osprey::tumbling(1min))
      .name("candles")
      .aggregate(osprey::first(&Tick::price), osprey::max(&Tick::price), osprey::min(&Tick::price),
                 osprey::last(&Tick::price), osprey::sum(&Tick::volume))
      .map([](const auto& pane) {
        const auto& [open, high, low, close, volume] = pane.value;
        return Candle{pane.key, pane.window.start, open, high, low, close, volume};
      })
      .to(osprey::writeCsv(config.get("output", "-")))
      .name("output");
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
