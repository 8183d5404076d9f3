// The workloads as one would write them by hand, on one thread: the answer, and the time to beat.
//
//   plain_loops ads|keyed|named|sliding|session|join N [keys=K] [hot=1]
//   plain_loops words FILE
//   plain_loops text N        writes N words, for `words` to read
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "input.hpp"

namespace {

using bench::Call;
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

void ads(const Call& call, bench::Checksum& checksum) {
  Table<std::uint64_t> counts;
  inStretches(
      call.events, 10'000,
      [&](const Event& event) {
        if (event.isView()) ++counts[event.campaign()];
      },
      [&](std::uint64_t start) {
        for (const auto& [campaign, count] : counts) checksum.add({campaign, start, count});
        counts.clear();
      });
}

void sliding(const Call& call, bench::Checksum& checksum) {
  constexpr std::uint64_t size = 60'000;
  constexpr std::uint64_t slide = 2'000;
  const bench::Keys keyOf = call.keys(10'000);
  std::deque<Table<std::uint64_t>> recent(size / slide);
  Table<std::uint64_t> totals;
  std::uint64_t windowStart = Event{0}.time() - size;
  const auto close = [&](std::uint64_t /*start*/) {
    totals.clear();
    for (const auto& stretch : recent) {
      for (const auto& [key, amount] : stretch) totals[key] += amount;
    }
    windowStart += slide;
    for (const auto& [key, total] : totals) checksum.add({key, windowStart, total});
    recent.pop_front();
    recent.emplace_back();
  };
  inStretches(
      call.events, slide,
      [&](const Event& event) { recent.back()[keyOf(event)] += event.amount(); }, close);
  for (std::uint64_t left = 1; left < size / slide; ++left) close(0);
}

void session(const Call& call, bench::Checksum& checksum) {
  struct Visit {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t count = 0;
  };
  const bench::Keys keyOf = call.keys(200'000);
  Table<Visit> visits;
  for (std::uint64_t i = 0, events = call.events; i < events; ++i) {
    const Event event{i};
    const std::uint64_t key = keyOf(event);
    Visit& visit = visits[key];
    if (event.time() >= visit.end) {
      if (visit.count > 0) checksum.add({key, visit.start, visit.count});
      visit = {.start = event.time()};
    }
    ++visit.count;
    visit.end = event.time() + 5001;
  }
  for (const auto& [key, visit] : visits) checksum.add({key, visit.start, visit.count});
}

/// A hash join for each window. The left records of one key are a list within one vector.
void join(const Call& call, bench::Checksum& checksum) {
  struct Left {
    std::uint64_t amount;
    std::size_t before;  // counted from 1, or 0 at the end of the list
  };
  const bench::Keys keyOf = call.keys(500'000);
  Table<std::size_t> lists;
  std::vector<Left> lefts;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> rights;
  inStretches(
      call.events, 10'000,
      [&](const Event& event) {
        if (event.index % 2 == 0) {
          lefts.push_back({event.amount(), std::exchange(lists[keyOf(event)], lefts.size() + 1)});
        } else {
          rights.emplace_back(keyOf(event), event.amount());
        }
      },
      [&](std::uint64_t /*start*/) {
        for (const auto& [key, right] : rights) {
          const auto list = lists.find(key);
          if (list == lists.end()) continue;
          for (std::size_t left = list->second; left > 0; left = lefts[left - 1].before) {
            checksum.add({key, lefts[left - 1].amount, right});
          }
        }
        lists.clear();
        lefts.clear();
        rights.clear();
      });
}

void keyed(const Call& call, bench::Checksum& checksum) {
  const bench::Keys keyOf = call.keys(1'000'000);
  Table<std::uint64_t> counts;
  for (std::uint64_t i = 0, events = call.events; i < events; ++i) {
    const std::uint64_t key = keyOf(bench::mix(i));
    const std::uint64_t count = ++counts[key];
    if (count % bench::emitEvery == 0) checksum.add({key, count});
  }
}

void named(const Call& call, bench::Checksum& checksum) {
  const bench::Keys keyOf = call.keys(1'000'000);
  boost::unordered_flat_map<std::string, std::uint64_t> counts;
  for (std::uint64_t i = 0; i < call.events; ++i) {
    auto& [name, count] = *counts.try_emplace(bench::nameOf(keyOf(bench::mix(i)))).first;
    if (++count % bench::emitEvery == 0) checksum.add({bench::hashWord(name), count});
  }
}

/// With it, a word is looked up where it lies in its line.
struct ViewHash : boost::hash<std::string_view> {
  using is_transparent = void;
};

void words(const Call& call, bench::Checksum& checksum) {
  boost::unordered_flat_map<std::string, std::uint64_t, ViewHash, std::equal_to<>> counts;
  std::ifstream file{call.file};
  for (std::string line; std::getline(file, line);) {
    bench::forEachWord(line, [&](std::string_view word) {
      const auto known = counts.find(word);
      ++(known == counts.end() ? counts[std::string{word}] : known->second);
    });
  }
  for (const auto& [word, count] : counts) checksum.add({bench::hashWord(word), count});
}

/// As in a real text, the word of rank r comes with a chance of about 1/r, and rare words are long.
void writeText(std::uint64_t count) {
  constexpr std::uint64_t octaves = 17;
  constexpr std::uint64_t wordsPerLine = 12;
  std::string line;
  for (std::uint64_t written = 1; written <= count; ++written) {
    const std::uint64_t hash = bench::mix(written - 1);
    const std::uint64_t octave = hash % octaves;
    const std::uint64_t firstRank = std::uint64_t{1} << octave;
    std::uint64_t spelling = bench::mix(firstRank + ((hash >> 32U) % firstRank));
    for (std::uint64_t left = 2 + (octave / 2); left > 0; --left, spelling /= 26) {
      line += static_cast<char>('a' + (spelling % 26));
    }
    if (written % wordsPerLine != 0 && written < count) {
      line += ' ';
    } else {
      std::cout << std::exchange(line, {}) << '\n';
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<Call> call = bench::readCall(std::vector<std::string>(argv + 1, argv + argc));
  if (call && call->name == "text") {
    writeText(call->events);
    return 0;
  }
  const std::map<std::string, void (*)(const Call&, bench::Checksum&)> loops{
      {"ads", ads},   {"keyed", keyed}, {"sliding", sliding}, {"session", session},
      {"join", join}, {"words", words}, {"named", named}};
  if (!call || !loops.contains(call->name)) {
    std::cerr << "usage: plain_loops " << bench::usage << ", or text N\n";
    return 2;
  }
  if (call->name == "words" && !std::ifstream{call->file}) {
    std::cerr << "plain_loops: cannot read " << call->file << '\n';
    return 1;
  }
  bench::Checksum checksum;
  const auto start = std::chrono::steady_clock::now();
  loops.at(call->name)(*call, checksum);
  checksum.report(std::cout, std::chrono::steady_clock::now() - start);
}
