// The workloads as one would write them by hand, on one thread: the answer, and the time to beat.
//
//   plain_loops keyed N
//   plain_loops words FILE
//   plain_loops text N        writes N words, for `words` to read
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "checksum.hpp"

namespace {

void keyed(std::uint64_t events, bench::Checksum& checksum) {
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> counts;
  for (std::uint64_t i = 0; i < events; ++i) {
    const std::uint64_t key = bench::mix(i) % bench::keys;
    const std::uint64_t count = ++counts[key];
    if (count % bench::emitEvery == 0) checksum.add({key, count});
  }
}

void words(const std::string& path, bench::Checksum& checksum) {
  boost::unordered_flat_map<std::string, std::uint64_t> counts;
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    bench::forEachWord(line, [&](std::string_view word) { ++counts[std::string{word}]; });
  }
  for (const auto& [word, count] : counts) checksum.add({bench::hashWord(word), count});
}

/// The word of rank r comes with a chance of about 1/r, as in a real text.
void writeText(std::uint64_t count) {
  constexpr double vocabulary = 100'000;
  constexpr std::uint64_t wordsPerLine = 10;
  for (std::uint64_t i = 1; i <= count; ++i) {
    const double fraction = std::ldexp(static_cast<double>(bench::mix(i)), -64);
    const auto rank = static_cast<std::uint64_t>(std::pow(vocabulary, fraction));
    std::cout << "word" << rank << (i % wordsPerLine == 0 ? '\n' : ' ');
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  const std::string name = args.size() == 2 ? args[0] : "";
  if (name == "text") {
    writeText(std::stoull(args[1]));
    return 0;
  }
  if (name != "keyed" && name != "words") {
    std::cerr << "usage: plain_loops keyed N | words FILE | text N\n";
    return 2;
  }
  bench::Checksum checksum;
  const auto start = std::chrono::steady_clock::now();
  name == "keyed" ? keyed(std::stoull(args[1]), checksum) : words(args[1], checksum);
  checksum.report(std::cout, std::chrono::steady_clock::now() - start);
}
