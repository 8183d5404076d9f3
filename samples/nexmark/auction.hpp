// The events of NEXMark's auction house.
#pragma once

#include <osprey/osprey.hpp>
#include <string>
#include <variant>

namespace nexmark {

using Id = std::uint64_t;
using Cents = std::uint64_t;
using osprey::Timestamp;

struct Person {
  Id id = 0;
  std::string name;
  std::string city;
  std::string state;
  Timestamp time;
};

/// Takes bids of at least `reserve`, from `time` until just before `expires`.
struct Auction {
  Id id = 0;
  Id seller = 0;
  Id category = 0;
  Cents reserve = 0;
  Timestamp expires;
  Timestamp time;
};

struct Bid {
  Id auction = 0;
  Id bidder = 0;
  Cents price = 0;
  Timestamp time;
};

using Event = std::variant<Person, Auction, Bid>;

inline Timestamp timeOf(const Event& event) {
  return std::visit([](const auto& held) { return held.time; }, event);
}

}  // namespace nexmark
