// Prints `symbol time price (bid, ask)` for each trade, with the latest quote up to it. The two
// feeds push from threads of their own, each a little out of order, and the result is always the
// same.
#include <osprey/osprey.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;

struct Trade {
  std::string symbol;
  osprey::Timestamp time;
  double price = 0;
};

struct Spread {
  double bid = 0;
  double ask = 0;
};

struct Quote {
  std::string symbol;
  osprey::Timestamp time;
  Spread spread;
};

struct Matched {
  Trade trade;
  std::optional<Spread> spread;
};

/// Stands in for a market data library that calls back.
template <class T>
std::jthread feed(osprey::Inlet<T> inlet, std::vector<T> records) {
  return std::jthread{[to = std::move(inlet), all = std::move(records)] {
    for (const T& record : all) to.push(record);
    to.close();
  }};
}

void build(osprey::Environment& env) {
  const osprey::Inlet<Trade> trades;
  const osprey::Inlet<Quote> quotes;
  const auto watermarks = osprey::outOfOrder(50ms);
  env.from(trades)
      .eventTime(&Trade::time, watermarks)
      .groupByKey(&Trade::symbol)
      .asOfJoin(env.from(quotes).eventTime(&Quote::time, watermarks).groupByKey(&Quote::symbol))
      .map([](const auto& pair) {
        return Matched{pair.left, pair.right ? std::optional{pair.right->spread} : std::nullopt};
      })
      .print();
  osprey::Job job = env.start();

  const osprey::Timestamp open = std::chrono::sys_days{2026y / 3 / 4} + 14h + 30min;
  const std::jthread quoting = feed(quotes, {{"ACME", open + 10ms, {99.9, 100.1}},
                                             {"ACME", open + 90ms, {100.2, 100.4}},
                                             {"ACME", open + 60ms, {100, 100.2}},
                                             {"BOLT", open + 70ms, {41.5, 41.7}}});
  const std::jthread trading = feed(trades, {{"BOLT", open + 20ms, 41.4},
                                             {"ACME", open + 80ms, 100.2},
                                             {"ACME", open + 40ms, 100.1},
                                             {"BOLT", open + 200ms, 41.7}});
  job.wait();
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
