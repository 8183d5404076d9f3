// The queries that take each bid by itself.
#pragma once

#include <algorithm>
#include <array>
#include <tuple>

#include "auction.hpp"

namespace nexmark {

using namespace std::chrono_literals;

inline double inEuros(Cents price) { return static_cast<double>(price * 908) / 1000; }

inline std::chrono::sys_days dayOf(Timestamp time) { return floor<std::chrono::days>(time); }

/// Such as `09:30`.
inline std::string clockOf(Timestamp time) {
  const auto twoDigits = [](auto number) { return std::to_string(100 + number).substr(1); };
  const std::int64_t minutes = (time - dayOf(time)) / 1min;
  return twoDigits(minutes / 60) + ':' + twoDigits(minutes % 60);
}

/// 0: every bid.
inline auto passThrough(const House& house) {
  return house.bids().map([](Bid&& bid) {
    return std::tuple{bid.auction, bid.bidder, bid.price, bid.time, std::move(bid).extra};
  });
}

/// 1: every bid, in euros.
inline auto currencyConversion(const House& house) {
  return house.bids().map([](Bid&& bid) {
    return std::tuple{bid.auction, bid.bidder, inEuros(bid.price), bid.time, std::move(bid).extra};
  });
}

/// 2: the bids on a few auctions.
inline auto selection(const House& house) {
  return house.bids()
      .filter([](const Bid& bid) { return bid.auction % 123 == 0; })
      .map([](const Bid& bid) { return std::tuple{bid.auction, bid.price}; });
}

/// 10: every bid, with the day and the minute that a log would file it under.
inline auto logOfBids(const House& house) {
  return house.bids().map([](const Bid& bid) {
    return std::tuple{bid.auction,      bid.bidder, bid.price,
                      bid.time,         bid.extra,  std::chrono::year_month_day{dayOf(bid.time)},
                      clockOf(bid.time)};
  });
}

struct AddSideInput {
  using Row = std::tuple<Id, Id, Cents, Timestamp, std::string>;
  struct State {};
  using Shared = std::vector<std::string>;
  using Context = osprey::KeyContext<Id, Row, Shared>;
  static constexpr Id keys = 10'000;

  static void onBroadcast(const osprey::KeyValue<Id, std::string>& entry, Shared& values) {
    values.resize(keys);
    values.at(entry.key) = entry.value;
  }
  static void process(const Bid& bid, State& /*state*/, Context& context) {
    context.push(
        {bid.auction, bid.bidder, bid.price, bid.time, context.shared().at(context.key())});
  }
};

/// 13: every bid, with what a small table has for its auction.
inline auto sideInputJoin(const House& house) {
  const auto table = house.env->generate(AddSideInput::keys, [](std::uint64_t key) {
    return osprey::KeyValue{static_cast<Id>(key), std::to_string(key)};
  });
  return house.bids()
      .groupByKey([](const Bid& bid) { return bid.auction % AddSideInput::keys; })
      .process<AddSideInput::Row>(table.broadcast(), AddSideInput{});
}

/// 14: the high bids, with their part of the day and the number of `c`s in their padding.
inline auto calculation(const House& house) {
  return house.bids()
      .filter([](const Bid& bid) { return inEuros(bid.price) > 1e6 && inEuros(bid.price) < 5e7; })
      .map([](const Bid& bid) {
        const std::int64_t hour = (bid.time - dayOf(bid.time)) / 1h;
        const std::string part = hour >= 8 && hour <= 18   ? "dayTime"
                                 : hour <= 6 || hour >= 20 ? "nightTime"
                                                           : "otherTime";
        return std::tuple{bid.auction,
                          bid.bidder,
                          inEuros(bid.price),
                          part,
                          bid.time,
                          bid.extra,
                          std::ranges::count(bid.extra, 'c')};
      });
}

inline std::optional<std::string> channelIdOf(const Bid& bid) {
  static constexpr std::array<std::string_view, 4> known{"apple", "google", "facebook", "baidu"};
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  for (std::size_t id = 0; id < known.size(); ++id) {
    if (std::ranges::equal(bid.channel, known.at(id), {}, lower)) return std::to_string(id);
  }
  constexpr std::string_view name = "&channel_id=";
  const std::string url = '&' + bid.url;
  const std::size_t start = url.find(name);
  if (start == std::string::npos) return std::nullopt;
  return url.substr(0, url.find('&', start + 1)).substr(start + name.size());
}

/// 21: the bids whose channel has an id.
inline auto channelIds(const House& house) {
  using Row = std::tuple<Id, Id, Cents, std::string, std::string>;
  return house.bids().flatMap<Row>([](const Bid& bid, osprey::Collector<Row>& out) {
    if (const auto id = channelIdOf(bid))
      out.push({bid.auction, bid.bidder, bid.price, bid.channel, *id});
  });
}

/// The part of a URL after so many slashes, and before the next.
inline std::string partOf(std::string_view url, int slashes) {
  for (; slashes > 0; --slashes) url.remove_prefix(url.find('/') + 1);
  return std::string{url.substr(0, url.find('/'))};
}

/// 22: every bid, with the three folders of its URL.
inline auto urlFolders(const House& house) {
  return house.bids().map([](const Bid& bid) {
    return std::tuple{bid.auction,        bid.bidder,         bid.price,         bid.channel,
                      partOf(bid.url, 3), partOf(bid.url, 4), partOf(bid.url, 5)};
  });
}

}  // namespace nexmark
