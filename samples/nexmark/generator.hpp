// Makes up an auction house. An event depends on its index alone, so any task can make any of them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "auction.hpp"

namespace nexmark {

/// The SplitMix64 sequence. Unlike those of <random>, its draws are the same in every library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_{seed} {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(next() >> 1U) % limit; }

  template <class T, std::size_t N>
  const T& among(const std::array<T, N>& choices) {
    return choices[below(N)];
  }

  /// A piece of one long random text, which takes a single draw. `count` is at most 1,024.
  std::string letters(std::int64_t count) {
    constexpr std::int64_t starts = 8192;
    static const std::string text = [] {
      std::string all(starts + 1024, ' ');
      for (Dice dice{1}; char& letter : all) letter = static_cast<char>('a' + dice.below(26));
      return all;
    }();
    return text.substr(below(starts), count);
  }

  /// At least three letters, and fewer than `limit`.
  std::string word(std::int64_t limit) { return letters(3 + below(limit - 3)); }

 private:
  std::uint64_t state_;
};

/// Events happen in rounds of one person, three auctions and 46 bids. They are delivered in blocks,
/// each in an order of its own.
class Generator {
 public:
  /// `rate` is the number of events in a second of event time, and is above 0.
  explicit Generator(double rate) : rate_{rate} {}

  Event operator()(std::uint64_t index) const {
    return eventAt(
        static_cast<std::int64_t>(index ^ (Dice{~(index / blockSize)}.next() % blockSize)));
  }

  /// No event is further than this behind one that was delivered before it.
  [[nodiscard]] osprey::Duration disorder() const {
    return timeAt(blockSize) - timeAt(0) + std::chrono::milliseconds{1};
  }

 private:
  static constexpr std::uint64_t blockSize = 128;  // a power of two, so that `^` stays in the block
  static constexpr std::int64_t roundSize = 50;
  static constexpr std::int64_t auctionsInRound = 3;
  static constexpr Id firstId = 1000;
  static constexpr Id activePeople = 1000;
  static constexpr Id activeAuctions = 100;
  /// An event may name a person or an auction that is up to this many ids in the future.
  static constexpr Id lead = 10;
  static constexpr std::int64_t channels = 10'000;
  static constexpr std::array hotChannels{"Apple", "Google", "Facebook", "Baidu"};

  struct Channel {
    std::string name;
    std::string url;
  };

  [[nodiscard]] Event eventAt(std::int64_t position) const {
    Dice dice{static_cast<std::uint64_t>(position)};
    const Id newestPerson = position / roundSize;
    const std::int64_t turn = position % roundSize;
    if (turn == 0) return person(dice, firstId + newestPerson, timeAt(position));
    const Id newestAuction = (newestPerson * auctionsInRound) + std::min(turn, auctionsInRound) - 1;
    if (turn <= auctionsInRound) return auction(dice, newestAuction, newestPerson, position);
    return bid(dice, newestAuction, newestPerson, timeAt(position));
  }

  /// In whole milliseconds, so events can share a time.
  [[nodiscard]] Timestamp timeAt(std::int64_t position) const {
    constexpr std::chrono::sys_days opening{std::chrono::year{2026} / 1 / 1};
    return opening + std::chrono::milliseconds{
                         static_cast<std::int64_t>(static_cast<double>(position) * 1000 / rate_)};
  }

  /// The hot id is the latest multiple of 100.
  static Id hot(Id newest) { return firstId + newest - (newest % 100); }
  static Id anyActive(Dice& dice, Id newest, Id active) {
    return firstId + newest + lead - dice.below(std::min(active, newest + 1) + lead);
  }

  /// From a dollar to a million, with as many in each power of ten.
  static Cents price(Dice& dice) {
    return std::llround(100 * std::pow(10, static_cast<double>(dice.below(6'000'000)) / 1e6));
  }

  /// It brings an event that has `size` bytes to `usualSize`, give or take a fifth of itself.
  static std::string padding(Dice& dice, std::size_t size, std::int64_t usualSize) {
    const std::int64_t missing = usualSize - static_cast<std::int64_t>(size);
    return dice.letters(missing - (missing / 5) + dice.below((2 * (missing / 5)) + 1));
  }

  static Person person(Dice& dice, Id id, Timestamp time) {
    static constexpr std::array given{"Ada", "Bao", "Cyrus", "Dara", "Emeka", "Freya", "Gus"};
    static constexpr std::array family{"Okafor", "Lindqvist", "Moreau", "Tanaka", "Reyes"};
    static constexpr std::array cities{"Tucson", "Fresno", "Nampa", "Eugene", "Spokane", "Laramie"};
    static constexpr std::array states{"AZ", "CA", "ID", "OR", "WA", "WY"};
    Person made{
        id, dice.among(given), dice.word(7), {}, dice.among(cities), dice.among(states), time, {}};
    (made.name += ' ') += dice.among(family);
    made.email += '@' + dice.word(5) + ".com";
    for (const char* gap : {"", " ", " ", " "})
      made.creditCard += gap + std::to_string(10'000 + dice.below(10'000)).substr(1);
    made.extra = padding(dice,
                         8 + made.name.size() + made.email.size() + made.creditCard.size() +
                             made.city.size() + made.state.size(),
                         200);
    return made;
  }

  [[nodiscard]] Auction auction(Dice& dice, Id number, Id newestPerson,
                                std::int64_t position) const {
    using std::chrono::milliseconds;
    const Timestamp time = timeAt(position);
    // On average, it stays open until as many more have opened as are active.
    const auto usualLength =
        timeAt(position + (activeAuctions * roundSize / auctionsInRound)) - time;
    const milliseconds length{
        1 + dice.below(std::max<std::int64_t>(2 * usualLength / milliseconds{1}, 1))};
    Auction made{
        firstId + number,
        dice.word(20),
        dice.word(100),
        price(dice),
        price(dice),
        time,
        time + length,
        dice.below(4) > 0 ? hot(newestPerson) : anyActive(dice, newestPerson, activePeople),
        10 + dice.below(5),
        {}};
    made.reserve += made.initialBid;
    made.extra = padding(dice, 48 + made.item.size() + made.description.size(), 500);
    return made;
  }

  static Bid bid(Dice& dice, Id newestAuction, Id newestPerson, Timestamp time) {
    const Channel& channel = channelAt(dice.below(2) > 0 ? channels + dice.below(hotChannels.size())
                                                         : dice.below(channels));
    return {dice.below(2) > 0 ? hot(newestAuction) : anyActive(dice, newestAuction, activeAuctions),
            dice.below(4) > 0 ? hot(newestPerson) + 1 : anyActive(dice, newestPerson, activePeople),
            price(dice),
            channel.name,
            channel.url,
            time,
            padding(dice, 32, 100)};
  }

  /// The hot channels come after the others. Nine in ten of the others have their id in their URL.
  static const Channel& channelAt(std::int64_t number) {
    static const std::vector<Channel> known = [] {
      std::vector<Channel> all(channels + hotChannels.size());
      Dice dice{0};
      for (std::int64_t at = 0; auto& [name, url] : all) {
        const bool isHot = at >= channels;
        name = isHot ? hotChannels.at(at - channels) : "channel-" + std::to_string(at);
        url = "https://auction.example/";
        for (int folder = 0; folder < 3; ++folder) url += dice.word(5) + '/';
        url += "item.htm?query=1";
        if (!isHot && dice.below(10) > 0)
          url += "&channel_id=" + std::to_string(dice.below(std::int64_t{1} << 31U));
        ++at;
      }
      return all;
    }();
    return known[number];
  }

  double rate_;
};

}  // namespace nexmark
