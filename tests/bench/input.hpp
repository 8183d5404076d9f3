// What the workloads and their plain loops read: the events, their keys and the command line.
#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>

#include "checksum.hpp"

namespace bench {

inline constexpr std::uint64_t emitEvery = 8;

struct Event {
  std::uint64_t index;
  std::uint64_t hash = mix(index);

  /// In milliseconds. There are 100,000 events a second.
  [[nodiscard]] std::uint64_t time() const { return 60'000 + (2 * (index / 200)); }
  [[nodiscard]] std::uint64_t amount() const { return (hash >> 32U) % 1000; }
  [[nodiscard]] bool isView() const { return (hash >> 32U) % 3 == 0; }
  [[nodiscard]] std::uint64_t campaign() const { return hash % 1000 / 10; }
};

/// The key of an event is `hash % count`, worked out as a compiler does for a constant.
class Keys {
 public:
  /// If `hot`, half of all events have key 0.
  Keys(std::uint64_t count, bool hot)
      : count_{count}, reciprocal_{~std::uint64_t{0} / count}, hotBit_{hot ? 1U << 20U : 0} {}

  std::uint64_t operator()(std::uint64_t hash) const {
    __extension__ using Wide = unsigned __int128;
    hash = (hash & hotBit_) == 0 ? hash : 0;
    const auto rest = hash - (static_cast<std::uint64_t>(Wide{hash} * reciprocal_ >> 64U) * count_);
    return std::min(rest, rest - count_);
  }
  std::uint64_t operator()(const Event& event) const { return (*this)(event.hash); }

 private:
  std::uint64_t count_;
  std::uint64_t reciprocal_;
  std::uint64_t hotBit_;
};

/// A key of 40 bytes, such as a device has. Only its last bytes differ from key to key.
inline std::string nameOf(std::uint64_t key) {
  std::string name = "eu-west-1/plant-7/line-12/sensor-0000000";
  for (auto digit = name.rbegin(); key > 0 && digit != name.rend(); key /= 10)
    *digit++ = static_cast<char>('0' + (key % 10));
  return name;
}

template <class Visit>
void forEachWord(std::string_view line, Visit visit) {
  while (!line.empty()) {
    const std::string_view word = line.substr(0, line.find(' '));
    if (!word.empty()) visit(word);
    line.remove_prefix(std::min(word.size() + 1, line.size()));
  }
}

inline constexpr std::string_view usage =
    "ads|keyed|named|sliding|session|join N [keys=K] [hot=1] [steps=S], or words FILE";

struct Call {
  std::string name;
  std::string file;
  std::uint64_t events = 0;
  std::uint64_t keyCount = 0;
  std::uint64_t hot = 0;
  /// How many steps that change nothing come after the source.
  std::uint64_t steps = 0;

  [[nodiscard]] Keys keys(std::uint64_t usual) const {
    return {keyCount == 0 ? usual : keyCount, hot != 0};
  }
};

/// Nothing if the arguments do not fit `usage`.
inline std::optional<Call> readCall(std::span<const std::string> args) {
  const auto read = [](std::string_view text, std::string_view prefix, std::uint64_t& number) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    const char* last = std::to_address(text.end());
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
    return error == std::errc{} && end == last;
  };
  if (args.size() < 2) return std::nullopt;
  Call call{args[0], args[1]};
  bool fits = call.name == "words" || read(args[1], "", call.events);
  for (const std::string& option : args.subspan(2)) {
    fits &= read(option, "keys=", call.keyCount) || read(option, "hot=", call.hot) ||
            read(option, "steps=", call.steps);
  }
  return fits ? std::optional{call} : std::nullopt;
}

}  // namespace bench
