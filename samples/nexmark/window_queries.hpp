// The queries with windows, and the joins of two streams.
#pragma once

#include "auction.hpp"

namespace nexmark {

using namespace std::chrono_literals;

/// As the bound of an `intervalJoin`, it makes that SQL's join, which forgets no record.
inline constexpr osprey::Duration forever = osprey::Duration::max();

inline bool isInCategory10(const Auction& auction) { return auction.category == 10; }

/// 3: who in Oregon, Idaho or California sells something in category 10.
inline auto localItemSuggestion(const House& house) {
  const auto locals = house.people().filter([](const Person& person) {
    return person.state == "OR" || person.state == "ID" || person.state == "CA";
  });
  const auto items = house.auctions().filter(isInCategory10).groupByKey(&Auction::seller);
  return locals.groupByKey(&Person::id)
      .intervalJoin(items, -forever, forever)
      .map([](const auto& joined) {
        const auto& [id, seller, auction] = joined;
        return std::tuple{seller.name, seller.city, seller.state, auction.id};
      });
}

/// 5: the auctions with the most bids in the last ten seconds.
inline auto hotItems(const House& house) {
  using Tally = osprey::Pane<Id, std::uint64_t>;
  return house.bids()
      .groupByKey(&Bid::auction)
      .window(osprey::sliding(10s, 2s))
      .count()
      .windowAll(osprey::tumbling(2s))  // has the tallies of one sliding window
      .aggregate(osprey::maxima(&Tally::value))
      .flatMap([](auto hottest) { return std::move(hottest.value); })
      .map([](const Tally& tally) { return std::tuple{tally.key, tally.value}; });
}

/// 7: the bids that equal the highest of each ten seconds, up to and including their end.
inline auto highestBid(const House& house) {
  using Highest = osprey::Pane<osprey::Unit, Cents>;
  const auto bids = house.bids();
  // A pane's time is 1 ns before the end of its window.
  return bids.windowAll(osprey::tumbling(10s))
      .aggregate(osprey::max(&Bid::price))
      .groupByKey(&Highest::value)
      .intervalJoin(bids.groupByKey(&Bid::price), 1ns - 10s, 1ns)
      .map([](const auto& joined) {
        const Bid& bid = joined.right;
        return std::tuple{bid.auction, bid.price, bid.bidder, bid.time, bid.extra};
      });
}

/// 8: the people who open an auction in the same ten seconds as they join.
inline auto newSellers(const House& house) {
  return house.people()
      .groupByKey(&Person::id)
      .coGroup(house.auctions().map(&Auction::seller).groupByKey(std::identity{}),
               osprey::tumbling(10s))
      .filter(
          [](const auto& pane) { return !pane.value.first.empty() && !pane.value.second.empty(); })
      .map([](const auto& pane) {
        return std::tuple{pane.key, pane.value.first.front().name, pane.window.start};
      });
}

inline auto withBounds(const osprey::Pane<Id, std::uint64_t>& pane) {
  return std::tuple{pane.key, pane.value, pane.window.start, pane.window.end};
}

/// 11: how many bids each person makes in each session.
inline auto userSessions(const House& house) {
  return house.bids()
      .groupByKey(&Bid::bidder)
      .window(osprey::sessions(10s))
      .count()
      .map(withBounds);
}

/// 12: how many bids each person makes in ten seconds of the clock.
inline auto processingTimeWindows(const House& house) {
  return house.bids()
      .processingTime()
      .groupByKey(&Bid::bidder)
      .window(osprey::tumbling(10s))
      .count()
      .map(withBounds);
}

/// 20: the bids in category 10, each with its auction.
inline auto bidsWithAuctions(const House& house) {
  const auto auctions = house.auctions().filter(isInCategory10).groupByKey(&Auction::id);
  return house.bids()
      .groupByKey(&Bid::auction)
      .intervalJoin(auctions, -forever, forever)
      .map([](const auto& joined) {
        const Auction& auction = joined.right;
        return std::tuple{joined.left,      auction.item, auction.description, auction.initialBid,
                          auction.reserve,  auction.time, auction.expires,     auction.seller,
                          auction.category, auction.extra};
      });
}

}  // namespace nexmark
