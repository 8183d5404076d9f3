// The events of NEXMark's auction house.
#pragma once

#include <osprey/osprey.hpp>
#include <string>
#include <variant>

namespace nexmark {

using Id = std::int64_t;
using Cents = std::int64_t;
using osprey::Timestamp;

// In each event, `extra` is padding that brings it to its usual size.

struct Person {
  Id id = 0;
  std::string name;
  std::string email;
  std::string creditCard;
  std::string city;
  std::string state;
  Timestamp time;
  std::string extra;
};
OSPREY_FIELDS(Person, id, name, email, creditCard, city, state, time, extra);

struct Auction {
  Id id = 0;
  std::string item;
  std::string description;
  Cents initialBid = 0;
  Cents reserve = 0;
  Timestamp time;
  Timestamp expires;
  Id seller = 0;
  Id category = 0;
  std::string extra;
};
OSPREY_FIELDS(Auction, id, item, description, initialBid, reserve, time, expires, seller, category,
              extra);

struct Bid {
  Id auction = 0;
  Id bidder = 0;
  Cents price = 0;
  std::string channel;
  std::string url;
  Timestamp time;
  std::string extra;
};
OSPREY_FIELDS(Bid, auction, bidder, price, channel, url, time, extra);

using Event = std::variant<Person, Auction, Bid>;

inline Timestamp timeOf(const Event& event) {
  return std::visit([](const auto& held) { return held.time; }, event);
}

/// What a query reads.
struct House {
  osprey::Environment* env;
  osprey::StreamProducer<Event> events;

  [[nodiscard]] auto people() const { return events.ofType<Person>(); }
  [[nodiscard]] auto auctions() const { return events.ofType<Auction>(); }
  [[nodiscard]] auto bids() const { return events.ofType<Bid>(); }
};

}  // namespace nexmark
