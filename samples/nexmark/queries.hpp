// NEXMark's queries 0 to 8, each a function from the stream of events to a stream of rows.
#pragma once

#include <algorithm>
#include <optional>
#include <tuple>

#include "auction.hpp"

namespace nexmark {

using namespace std::chrono_literals;
using Events = osprey::StreamProducer<Event>;

/// An auction that has closed with a winner.
struct Sale {
  Id auction = 0;
  Id seller = 0;
  Id category = 0;
  Cents price = 0;
};

/// Follows an auction and its bids, which come in the order of their times.
struct Auctioneer {
  struct State {
    std::optional<Auction> open;
    Cents highest = 0;
  };
  using Context = osprey::KeyContext<Id, Sale>;

  static void process(const Auction& auction, State& state, Context& context) {
    state.open = auction;
    context.setTimer(auction.expires);
  }
  static void processOther(const Bid& bid, State& state, Context& context) {
    if (!state.open) return context.clearState();
    state.highest = std::max(state.highest, bid.price);
  }
  static void onTimer(Timestamp /*expires*/, State& state, Context& context) {
    if (const auto& auction = state.open; auction && state.highest >= auction->reserve) {
      context.push({auction->id, auction->seller, auction->category, state.highest});
    }
    context.clearState();
  }
};

/// Each sale, at the time when its auction closes.
inline osprey::StreamProducer<Sale> sales(const Events& events) {
  const auto auctions = events.ofType<Auction>().groupByKey(&Auction::id);
  const auto bids = events.ofType<Bid>().groupByKey(&Bid::auction);
  return auctions.inTimeOrder().process<Sale>(bids, Auctioneer{});
}

/// 0: every event.
inline Events passThrough(const Events& events) { return events; }

/// 1: every bid, in euros.
inline auto currencyConversion(const Events& events) {
  return events.ofType<Bid>().map([](Bid bid) {
    bid.price = bid.price * 908 / 1000;
    return bid;
  });
}

/// 2: the bids on a few auctions.
inline auto selection(const Events& events) {
  return events.ofType<Bid>()
      .filter([](const Bid& bid) { return bid.auction % 123 == 0; })
      .map([](const Bid& bid) { return std::tuple{bid.auction, bid.price}; });
}

/// 3: who in Oregon, Idaho or California sells something in category 10.
inline auto localItemSuggestion(const Events& events) {
  const auto locals = events.ofType<Person>().filter([](const Person& person) {
    return person.state == "OR" || person.state == "ID" || person.state == "CA";
  });
  const auto items = events.ofType<Auction>().filter(
      [](const Auction& auction) { return auction.category == 10; });
  return locals.groupByKey(&Person::id)
      .intervalJoin(items.groupByKey(&Auction::seller), 0min, 10min)
      .map([](const auto& joined) {
        const auto& [id, seller, auction] = joined;
        return std::tuple{seller.name, seller.city, seller.state, auction.id};
      });
}

/// 4: the average closing price in each category, over the last ten seconds.
inline auto averagePriceByCategory(const Events& events) {
  return sales(events)
      .groupByKey(&Sale::category)
      .window(osprey::sliding(10s, 2s))
      .aggregate(osprey::mean(&Sale::price))
      .map([](const auto& pane) {
        return std::tuple{pane.window.end, pane.key, static_cast<Cents>(pane.value)};
      });
}

/// 5: the auctions with the most bids in the last ten seconds.
inline auto hotItems(const Events& events) {
  using Tally = osprey::Pane<Id, std::uint64_t>;
  return events.ofType<Bid>()
      .groupByKey(&Bid::auction)
      .window(osprey::sliding(10s, 2s))
      .count()
      .windowAll(osprey::tumbling(2s))  // has the tallies of one sliding window
      .aggregate(osprey::maxima(&Tally::value))
      .flatMap([](auto hottest) { return std::move(hottest.value); })
      .map([](const Tally& tally) { return std::tuple{tally.window.end, tally.key, tally.value}; });
}

/// 6: after each sale, the average price of the seller's last ten.
inline auto averagePriceBySeller(const Events& events) {
  return sales(events)
      .groupByKey(&Sale::seller)
      .inTimeOrder(&Sale::auction)
      .window(osprey::countWindow(10, 1))
      .aggregate(osprey::mean(&Sale::price))
      .map([](const auto& pane) { return std::tuple{pane.key, static_cast<Cents>(pane.value)}; });
}

/// 7: the highest bids of each ten seconds.
inline auto highestBid(const Events& events) {
  return events.ofType<Bid>()
      .windowAll(osprey::tumbling(10s))
      .aggregate(osprey::maxima(&Bid::price))
      .flatMap([](auto highest) { return std::move(highest.value); });
}

/// 8: the auctions that people open in the same ten seconds as they join.
inline auto newSellers(const Events& events) {
  return events.ofType<Person>()
      .groupByKey(&Person::id)
      .join(events.ofType<Auction>().groupByKey(&Auction::seller), osprey::tumbling(10s))
      .map([](const auto& joined) {
        const auto& [id, seller, auction] = joined;
        return std::tuple{id, seller.name, auction.reserve};
      });
}

}  // namespace nexmark
