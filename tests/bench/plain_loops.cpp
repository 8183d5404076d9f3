// The workloads as one would write them by hand, on one thread: the answer, and the time to beat.
//
//   plain_loops ads|keyed|sliding|session|join N
//   plain_loops words FILE
//   plain_loops text N        writes N words, for `words` to read
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <deque>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "checksum.hpp"

namespace {

using bench::Event;
template <class Value>
using Table = boost::unordered_flat_map<std::uint64_t, Value>;

/// Calls `take(event)` for each event, and `close(start)` after each stretch of `width` ms.
template <class Take, class Close>
void inStretches(std::uint64_t events, std::uint64_t width, Take take, Close close) {
  for (std::uint64_t i = 0, start = Event{0}.time(); i < events; start += width) {
    for (; i < events && Event{i}.time() < start + width; ++i) take(Event{i});
    close(start);
  }
}

void ads(std::uint64_t events, bench::Checksum& checksum) {
  Table<std::uint64_t> counts;
  inStretches(
      events, 10'000,
      [&](const Event& event) {
        if (event.isView()) ++counts[event.campaign()];
      },
      [&](std::uint64_t start) {
        for (const auto& [campaign, count] : counts) checksum.add({campaign, start, count});
        counts.clear();
      });
}

void sliding(std::uint64_t events, bench::Checksum& checksum) {
  constexpr std::uint64_t size = 60'000;
  constexpr std::uint64_t slide = 2'000;
  std::deque<Table<std::uint64_t>> recent(size / slide);
  std::uint64_t windowStart = Event{0}.time() - size;
  const auto close = [&](std::uint64_t /*start*/) {
    Table<std::uint64_t> totals;
    for (const auto& stretch : recent) {
      for (const auto& [key, amount] : stretch) totals[key] += amount;
    }
    windowStart += slide;
    for (const auto& [key, total] : totals) checksum.add({key, windowStart, total});
    recent.pop_front();
    recent.emplace_back();
  };
  inStretches(
      events, slide,
      [&](const Event& event) { recent.back()[event.hash % 10'000] += event.amount(); }, close);
  for (std::uint64_t left = 1; left < size / slide; ++left) close(0);
}

void session(std::uint64_t events, bench::Checksum& checksum) {
  struct Visit {
    bench::Row row;
    std::uint64_t end = 0;
  };
  Table<Visit> visits;
  for (std::uint64_t i = 0; i < events; ++i) {
    const Event event{i};
    const std::uint64_t key = event.hash % 200'000;
    Visit& visit = visits[key];
    if (event.time() >= visit.end) {
      if (visit.end > 0) checksum.add(visit.row);
      visit.row = {key, event.time()};
    }
    ++visit.row.c;
    visit.end = event.time() + 5001;
  }
  for (const auto& [key, visit] : visits) checksum.add(visit.row);
}

/// Sorts each window's records by key, and pairs the runs.
void join(std::uint64_t events, bench::Checksum& checksum) {
  std::array<std::vector<std::pair<std::uint64_t, std::uint64_t>>, 2> sides;
  inStretches(
      events, 10'000,
      [&](const Event& event) {
        sides.at(event.index % 2).emplace_back(event.hash % 500'000, event.amount());
      },
      [&](std::uint64_t /*start*/) {
        for (auto& side : sides) std::ranges::sort(side);
        auto run = sides[1].begin();
        for (const auto& [key, left] : sides[0]) {
          while (run != sides[1].end() && run->first < key) ++run;
          for (auto right = run; right != sides[1].end() && right->first == key; ++right) {
            checksum.add({key, left, right->second});
          }
        }
        for (auto& side : sides) side.clear();
      });
}

void keyed(std::uint64_t events, bench::Checksum& checksum) {
  Table<std::uint64_t> counts;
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
  const std::map<std::string, void (*)(std::uint64_t, bench::Checksum&)> generated{
      {"ads", ads}, {"keyed", keyed}, {"sliding", sliding}, {"session", session}, {"join", join}};
  if (!generated.contains(name) && name != "words") {
    std::cerr << "usage: plain_loops ads|keyed|sliding|session|join N | words FILE | text N\n";
    return 2;
  }
  bench::Checksum checksum;
  const auto start = std::chrono::steady_clock::now();
  name == "words" ? words(args[1], checksum) : generated.at(name)(std::stoull(args[1]), checksum);
  checksum.report(std::cout, std::chrono::steady_clock::now() - start);
}
