// The queries whose result is a table that changes. Each gives its final rows.
#pragma once

#include "row_queries.hpp"
#include "window_queries.hpp"

namespace nexmark {

using Offer = osprey::Joined<Id, Auction, Bid>;

/// For each auction, the highest bid while it is open. Of equal ones, the first wins.
inline osprey::Changelog<Id, Offer> winningBids(const House& house) {
  const auto rank = [](const Offer& offer) {
    return std::pair{offer.right.price, -offer.right.time.time_since_epoch()};
  };
  return house.auctions()
      .groupByKey(&Auction::id)
      .intervalJoin(house.bids().groupByKey(&Bid::auction), 0s, forever)
      .filter([](const Offer& offer) { return offer.right.time <= offer.left.expires; })
      .groupByKey(&Offer::key)
      .running(osprey::topK(1, rank))
      .mapValues([](const std::vector<Offer>& best) { return best.front(); });
}

/// As in SQL, the mean of integers is rounded down.
inline Cents meanOf(Cents sum, std::uint64_t count) { return sum / static_cast<Cents>(count); }

/// 4: the mean winning bid in each category.
inline auto averagePriceByCategory(const House& house) {
  using Sale = std::pair<Id, Cents>;
  return winningBids(house)
      .mapValues([](const Offer& won) { return Sale{won.left.category, won.right.price}; })
      .regroup(&Sale::first)
      .running(osprey::sum(&Sale::second), osprey::count())
      .mapValues([](const auto& totals) { return std::apply(meanOf, totals); })
      .snapshot();
}

/// 6: for each winning bid, the mean of it and the seller's ten before.
inline auto averagePriceBySeller(const House& house) {
  struct Sale {
    Id auction, seller;
    Cents price;
    Timestamp time;
  };
  return winningBids(house)
      .mapValues([](const Offer& won) {
        return Sale{won.key, won.left.seller, won.right.price, won.right.time};
      })
      .snapshot()
      .map(&osprey::KeyValue<Id, Sale>::value)
      .eventTime(&Sale::time)
      .groupByKey(&Sale::seller)
      .inTimeOrder(&Sale::auction)
      .window(osprey::countWindow(11, 1))
      .aggregate(osprey::sum(&Sale::price), osprey::count())
      .map([](const auto& pane) { return std::tuple{pane.key, std::apply(meanOf, pane.value)}; });
}

/// 9: each auction with its winning bid.
inline auto auctionsWithWinningBids(const House& house) {
  return winningBids(house).snapshot().map([](const auto& row) {
    const auto& [id, auction, bid] = row.value;
    return std::tuple{auction, bid.auction, bid.bidder, bid.price, bid.time, bid.extra};
  });
}

/// The aggregator for the bids below $100, for those below $10,000, and for the rest.
template <class A>
auto byPriceRank(A aggregator) {
  const auto between = [&](Cents least, Cents limit) {
    return osprey::filtered([=](const Bid& bid) { return bid.price >= least && bid.price < limit; },
                            aggregator);
  };
  return std::tuple{aggregator, between(0, 10'000), between(10'000, 1'000'000),
                    between(1'000'000, std::numeric_limits<Cents>::max())};
}

inline auto bidStatistics() {
  return std::tuple_cat(byPriceRank(osprey::count()),
                        byPriceRank(osprey::countDistinct(&Bid::bidder)),
                        byPriceRank(osprey::countDistinct(&Bid::auction)));
}

inline std::chrono::year_month_day dateOf(const Bid& bid) { return dayOf(bid.time); }

/// `aggregators` is a tuple of them.
auto runningOf(const auto& keyed, const auto& aggregators) {
  return std::apply([&](const auto&... each) { return keyed.running(each...); }, aggregators);
}

/// 15: the bids, the bidders and the auctions of each day, in all and by price rank.
inline auto dailyStatistics(const House& house) {
  return runningOf(house.bids().groupByKey(dateOf), bidStatistics()).snapshot();
}

/// 16: the same for each channel, with the minute of its last bid.
inline auto channelStatistics(const House& house) {
  const auto lastMinute = osprey::max([](const Bid& bid) { return clockOf(bid.time); });
  return runningOf(house.bids().groupByKey(&Bid::channel, dateOf),
                   std::tuple_cat(std::tuple{lastMinute}, bidStatistics()))
      .snapshot();
}

/// 17: the bids of each auction and day, by price rank, and their least, greatest, mean and total.
inline auto auctionStatistics(const House& house) {
  const std::tuple prices{osprey::min(&Bid::price), osprey::max(&Bid::price),
                          osprey::sum(&Bid::price)};
  return runningOf(house.bids().groupByKey(&Bid::auction, dateOf),
                   std::tuple_cat(byPriceRank(osprey::count()), prices))
      .mapValues([](const auto& row) {
        const auto& [bids, low, middle, high, least, most, sum] = row;
        return std::tuple{bids, low, middle, high, least, most, meanOf(sum, bids), sum};
      })
      .snapshot();
}

/// 18: each person's last bid on each auction.
inline auto lastBids(const House& house) {
  return house.bids().groupByKey(&Bid::bidder, &Bid::auction).latest().snapshot().map([](auto row) {
    return std::move(row.value);
  });
}

/// 19: the ten highest bids of each auction, with their ranks.
inline auto topBids(const House& house) {
  using Row = std::pair<Bid, int>;
  return house.bids()
      .groupByKey(&Bid::auction)
      .running(osprey::topK(10, &Bid::price))
      .snapshot()
      .flatMap<Row>(
          [](const osprey::KeyValue<Id, std::vector<Bid>>& top, osprey::Collector<Row>& out) {
            for (int rank = 0; const Bid& bid : top.value) out.push({bid, ++rank});
          });
}

}  // namespace nexmark
