// Prints the rows of a NEXMark query, over the events of a made-up auction house. With `events` in
// place of a query, it prints those as JSON. With `print=false`, it discards the rows.
//
//   nexmark QUERY [-D events=1000000] [-D rate=10000] [-D print=true]
#include <osprey/osprey.hpp>

#include "nexmark/generator.hpp"
#include "nexmark/table_queries.hpp"

namespace {

struct Query {
  std::string_view title;
  void (*print)(const nexmark::House&);
};

bool prints(const nexmark::House& house) { return house.env->config().get("print", true); }

/// Each task discards its own records.
void discard(const auto& stream) {
  stream.filter([](const auto& /*record*/) { return false; }).print();
}

template <auto Rows>
void print(const nexmark::House& house) {
  const auto rows = Rows(house);
  prints(house) ? void(rows.print()) : discard(rows);
}

void printEvents(const nexmark::House& house) {
  prints(house) ? void(house.events.to(osprey::writeJsonLines("-"))) : discard(house.events);
}

constexpr std::array queries{
    Query{"pass-through", print<nexmark::passThrough>},
    Query{"currency conversion", print<nexmark::currencyConversion>},
    Query{"selection", print<nexmark::selection>},
    Query{"local item suggestion", print<nexmark::localItemSuggestion>},
    Query{"average price by category", print<nexmark::averagePriceByCategory>},
    Query{"hot items", print<nexmark::hotItems>},
    Query{"average price by seller", print<nexmark::averagePriceBySeller>},
    Query{"highest bid", print<nexmark::highestBid>},
    Query{"new sellers", print<nexmark::newSellers>},
    Query{"winning bids", print<nexmark::auctionsWithWinningBids>},
    Query{"log of bids", print<nexmark::logOfBids>},
    Query{"user sessions", print<nexmark::userSessions>},
    Query{"processing time windows", print<nexmark::processingTimeWindows>},
    Query{"side input join", print<nexmark::sideInputJoin>},
    Query{"calculation", print<nexmark::calculation>},
    Query{"daily statistics", print<nexmark::dailyStatistics>},
    Query{"channel statistics", print<nexmark::channelStatistics>},
    Query{"auction statistics", print<nexmark::auctionStatistics>},
    Query{"last bids", print<nexmark::lastBids>},
    Query{"top bids", print<nexmark::topBids>},
    Query{"bids with auctions", print<nexmark::bidsWithAuctions>},
    Query{"channel ids", print<nexmark::channelIds>},
    Query{"URL folders", print<nexmark::urlFolders>},
};

Query chosen(const std::vector<std::string>& args) {
  if (args == std::vector<std::string>{"events"}) return {"events", printEvents};
  std::string usage = "give the number of one query, or the word events:";
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const std::string number = std::to_string(i);
    if (args == std::vector{number}) return queries[i];
    usage.append("\n  ").append(number).append("  ").append(queries[i].title);
  }
  throw osprey::UsageError{usage};
}

void build(osprey::Environment& env) {
  const Query query = chosen(env.args());
  const auto count = env.config().get<std::uint64_t>("events", 1'000'000);
  const auto rate = env.config().get<double>("rate", 10'000);
  if (std::isnan(rate) || rate < 0.01)
    throw osprey::UsageError{"rate must be at least 0.01 events a second"};

  const nexmark::Generator generator{rate};
  const auto watermarks = osprey::outOfOrder(generator.disorder());
  query.print({&env, env.generate(count, generator).eventTime(nexmark::timeOf, watermarks)});
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
