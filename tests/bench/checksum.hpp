// The sum that checks the output of a workload against that of its plain loop.
#pragma once

#include <chrono>
#include <cstdint>
#include <ostream>
#include <string_view>

namespace bench {

/// One step of SplitMix64.
constexpr std::uint64_t mix(std::uint64_t value) {
  value += 0x9E3779B97F4A7C15U;
  value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
  value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
  return value ^ (value >> 31U);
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
struct Checksum {
  std::uint64_t rows = 0;
  std::uint64_t sum = 0;

  void add(const Row& row) {
    ++rows;
    sum += mix(mix(mix(row.a) + row.b) + row.c);
  }

  void merge(const Checksum& part) {
    rows += part.rows;
    sum += part.sum;
  }

  void report(std::ostream& out, std::chrono::duration<double> elapsed) const {
    out << "rows=" << rows << " checksum=" << sum << " seconds=" << elapsed.count() << '\n';
  }
};

}  // namespace bench
