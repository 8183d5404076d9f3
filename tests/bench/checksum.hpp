// What the workloads and their plain loops share: the input, and the sum that checks the output.
#pragma once

#include <chrono>
#include <cstdint>
#include <ostream>
#include <string_view>

namespace bench {

inline constexpr std::uint64_t keys = 1'000'000;
inline constexpr std::uint64_t emitEvery = 8;

/// One step of SplitMix64.
constexpr std::uint64_t mix(std::uint64_t value) {
  value += 0x9E3779B97F4A7C15U;
  value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
  value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
  return value ^ (value >> 31U);
}

struct Event {
  std::uint64_t index;
  std::uint64_t hash = mix(index);

  /// In milliseconds. There are 100,000 events a second.
  [[nodiscard]] std::uint64_t time() const { return 60'000 + (2 * (index / 200)); }
  [[nodiscard]] std::uint64_t amount() const { return (hash >> 32U) % 1000; }
  [[nodiscard]] bool isView() const { return (hash >> 32U) % 3 == 0; }
  [[nodiscard]] std::uint64_t campaign() const { return hash % 1000 / 10; }
};

template <class Visit>
void forEachWord(std::string_view line, Visit visit) {
  while (!line.empty()) {
    const std::string_view word = line.substr(0, line.find(' '));
    if (!word.empty()) visit(word);
    line.remove_prefix(std::min(word.size() + 1, line.size()));
  }
}

constexpr std::uint64_t hashWord(std::string_view word) {
  std::uint64_t hash = 0;
  for (const unsigned char byte : word) hash = (hash * 131) + byte;
  return hash;
}

struct Row {
  std::uint64_t a = 0;
  std::uint64_t b = 0;
  std::uint64_t c = 0;
};

/// The same for any order of the rows.
class Checksum {
 public:
  void add(const Row& row) {
    ++rows_;
    sum_ += mix(mix(mix(row.a) + row.b) + row.c);
  }

  void report(std::ostream& out, std::chrono::duration<double> elapsed) const {
    out << "rows=" << rows_ << " checksum=" << sum_ << " seconds=" << elapsed.count() << '\n';
  }

 private:
  std::uint64_t rows_ = 0;
  std::uint64_t sum_ = 0;
};

}  // namespace bench
