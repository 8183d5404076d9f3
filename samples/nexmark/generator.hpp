// Makes up an auction house. An event depends on its index alone, so any task can make any of them.
#pragma once

#include <algorithm>
#include <array>

#include "auction.hpp"

namespace nexmark {

/// The SplitMix64 sequence. Unlike those of <random>, its draws are the same in every library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_{seed} {}

  std::uint64_t below(std::uint64_t limit) {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return (bits ^ (bits >> 31U)) % limit;
  }

  template <class T, std::size_t N>
  const T& among(const std::array<T, N>& choices) {
    return choices[below(N)];
  }

 private:
  std::uint64_t state_;
};

/// Events happen in rounds of one person, three auctions and 46 bids, and refer only to the past.
/// They are delivered in blocks, each in an order of its own.
class Generator {
 public:
  /// `rate` is the number of events in a second of event time, and is not 0.
  explicit Generator(std::uint64_t rate) : rate_{rate} {}

  Event operator()(std::uint64_t index) const {
    return eventAt(index ^ Dice{~(index / blockSize)}.below(blockSize));
  }

  /// No event is further than this behind one that was delivered before it.
  [[nodiscard]] osprey::Duration disorder() const {
    return timeAt(blockSize) - timeAt(0) + std::chrono::milliseconds{1};
  }

 private:
  static constexpr std::uint64_t blockSize = 128;  // a power of two, so that `^` stays in the block
  static constexpr std::uint64_t roundSize = 50;
  static constexpr std::uint64_t auctionsInRound = 3;
  static constexpr std::uint64_t activePeople = 1000;
  static constexpr std::uint64_t activeAuctions = 100;
  /// In events: twice as long as an auction draws bids, so that some bids come after the close.
  static constexpr std::uint64_t longestAuction = 2 * activeAuctions * roundSize / auctionsInRound;

  [[nodiscard]] Event eventAt(std::uint64_t position) const {
    Dice dice{position};
    const Timestamp time = timeAt(position);
    const std::uint64_t round = position / roundSize;
    const std::uint64_t turn = position % roundSize;
    if (turn == 0) return person(dice, round, time);

    const Id someone = pick(dice, round, activePeople, 75);
    const Id newestAuction = (round * auctionsInRound) + std::min(turn, auctionsInRound) - 1;
    if (turn <= auctionsInRound) {
      const Timestamp expires = timeAt(position + 1 + dice.below(longestAuction));
      return Auction{newestAuction, someone, 10 + dice.below(5), price(dice), expires, time};
    }
    return Bid{pick(dice, newestAuction, activeAuctions, 50), someone, price(dice), time};
  }

  /// In whole milliseconds, so events can share a time.
  [[nodiscard]] Timestamp timeAt(std::uint64_t position) const {
    constexpr std::chrono::sys_days opening{std::chrono::year{2026} / 1 / 1};
    return opening + std::chrono::milliseconds{position * 1000 / rate_};
  }

  /// One of the `active` latest ids, or else the hot one, which is the latest multiple of 100.
  static Id pick(Dice& dice, Id newest, std::uint64_t active, std::uint64_t percentHot) {
    if (dice.below(100) < percentHot) return newest - (newest % 100);
    return newest - dice.below(std::min(active, newest + 1));
  }

  /// Whole dollars up to 27,000, of which the high ones are rare.
  static Cents price(Dice& dice) {
    Cents cents = 100;
    for (int factor = 0; factor < 3; ++factor) cents *= 1 + dice.below(30);
    return cents;
  }

  static Person person(Dice& dice, Id id, Timestamp time) {
    using Place = std::pair<const char*, const char*>;
    static constexpr std::array names{"Ada", "Bao", "Cyrus", "Dara", "Emeka", "Freya", "Gus"};
    static constexpr std::array places{Place{"Tucson", "AZ"},  Place{"Fresno", "CA"},
                                       Place{"Boise", "ID"},   Place{"Eugene", "OR"},
                                       Place{"Spokane", "WA"}, Place{"Laramie", "WY"}};
    const auto [city, state] = dice.among(places);
    return {id, dice.among(names), city, state, time};
  }

  std::uint64_t rate_;
};

}  // namespace nexmark
