// The structures that keyed operators are built on, each against a plain model.
#include <array>
#include <map>
#include <osprey/detail/dsl/aggregators/combiner_bypass.hpp>
#include <osprey/detail/dsl/aggregators/combiner_limit.hpp>
#include <osprey/detail/dsl/time/join_buffer.hpp>
#include <osprey/detail/state/timer_wheel.hpp>
#include <random>
#include <set>

#include "support/checks.hpp"

namespace tables_test {

using namespace osprey::detail;
using osprey::Duration;
using osprey::Timestamp;

TEST_CASE("a table agrees with a map as it grows, shrinks and is cleared") {
  for (unsigned seed = 1; seed <= 30; seed += test::stride()) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const std::size_t keys = std::size_t{1} << (seed % 14);
    KeyTable<std::string, std::unique_ptr<int>> table;
    std::map<std::string, int> model;
    for (int step = 0; step < 10'000; ++step) {
      const std::size_t number = random() % keys;
      const std::string key = std::to_string(number) + std::string(number % 20, 'x');
      if (random() % 3000 == 0) {
        table.clear();
        model.clear();
      } else if (random() % 3 == 0) {
        table.erase(key);
        model.erase(key);
      } else {
        auto& entry = table.at(key, [] { return std::make_unique<int>(); });
        REQUIRE(++*entry.value == ++model[key]);
      }
      REQUIRE((table.find(key) != nullptr) == model.contains(key));
    }
    std::map<std::string, int> held;
    for (const auto& [key, value] : table) held[key] = *value;
    CHECK(table.size() == model.size());
    CHECK(held == model);
  }
}

TEST_CASE("a table on huge pages keeps its entries in order, and fetching changes nothing") {
  KeyTable<std::uint64_t, std::uint64_t> table;
  std::vector<Hashed<std::uint64_t>> keys;
  for (std::uint64_t i = 0; i < 200'000; ++i) keys.emplace_back(i << 40U);
  for (std::size_t row = 0; row < keys.size(); ++row) {
    table.prefetchAhead<std::uint64_t>(keys, row);
    table.at(keys[row]).value += row;
  }
  CHECK(table.tableToPrefetch() != nullptr);
  CHECK(std::ranges::all_of(keys, [&](const auto& key) {
    const auto* entry = table.find(key);
    return entry != nullptr && entry->value == *key >> 40U && table.idOf(entry) == entry->value;
  }));
}

TEST_CASE("an index finds entries whose hashes collide, and ends its search for others") {
  constexpr KeyIndex::Id capacity = 16;
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): it must repeat
  KeyIndex index{capacity};
  std::map<KeyIndex::Id, std::uint64_t> hashes;
  for (std::uint64_t step = 0; step < 5000; ++step) {
    const auto id = static_cast<KeyIndex::Id>(random() % capacity);
    if (const auto known = hashes.extract(id)) index.erase(known.mapped(), id);
    // The crowded bucket moves round, and there are two tags that differ in one bit.
    const std::uint64_t hash = ((step / 9) << 8U) | ((random() % 2) << 56U);
    REQUIRE(index.find(hash, [&](KeyIndex::Id found) { return found == id; }) == KeyIndex::none);
    index.insert(hashes[id] = hash, id);
    for (const auto& each : hashes) {
      const auto isIt = [&](KeyIndex::Id found) { return found == each.first; };
      REQUIRE(index.find(each.second, isIt) == each.first);
    }
  }
}

TEST_CASE("a table's hash sees each byte of a text, and is one for values that are one key") {
  std::set<std::uint64_t> hashes;
  std::size_t texts = 0;
  for (std::size_t size = 0; size <= 20; ++size) {
    for (std::size_t changed = 0; changed <= size; ++changed, ++texts) {
      std::string text(size, '\0');
      if (changed < size) text[changed] = '\xFF';
      hashes.insert(tableHash(text));
    }
  }
  CHECK(hashes.size() == texts);
  CHECK(tableHash(std::tuple{0.0F, std::nan("1")}) == tableHash(std::tuple{-0.0F, -std::nan("2")}));
  CHECK(tableHash(std::pair{1, 2}) != tableHash(std::pair{2, 1}));
  CHECK(tableHash(std::optional{0}) != tableHash(std::optional<int>{}));
  CHECK(tableHash(std::vector{0}) != tableHash(std::vector{0, 0}));
  // NOLINTNEXTLINE(performance-enum-size)
  __extension__ enum class Wide : unsigned __int128 { Low = 1, High = Low + ~0ULL + 1 };
  CHECK(tableHash(Wide::Low) != tableHash(Wide::High));
}

TEST_CASE("an agenda gives items by time and then in order, at any scale and into the past") {
  for (unsigned seed = 0; seed < 63; seed += test::stride()) {
    CAPTURE(seed);
    std::mt19937_64 random{seed};
    TimerWheel<int> agenda;
    std::map<Timestamp, std::vector<int>> model;
    Timestamp now{Duration{-1000}};
    for (int step = 0; step < 3000 || !model.empty(); ++step) {
      if (step < 3000 && (model.empty() || random() % 3 != 0)) {
        const Duration span{random() % (std::uint64_t{2} << seed)};
        Timestamp time = plus(now, random() % 8 == 0 ? -span : span);
        if (step % 500 == 499) time = step % 1000 == 999 ? Timestamp::max() : Timestamp::min();
        agenda.add(time, step);
        model[time].push_back(step);
        continue;
      }
      REQUIRE(agenda.next() == model.begin()->first);
      const auto first = model.extract(model.begin());
      REQUIRE(std::ranges::equal(agenda.takeNext(), first.mapped()));
      now = std::max(now, first.key());
    }
    CHECK(!agenda.next());
  }
}

TEST_CASE("a join's buffer gives each key's records of each side in order of arrival") {
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): it must repeat
  JoinBuffer<int, bool, std::string> buffer;
  for (const int records : {3000, 10}) {
    using Both = std::pair<std::vector<bool>, std::vector<std::string>>;
    std::map<int, Both> model;
    for (int i = 0; i < records; ++i) {
      const auto key = static_cast<int>(random() % 700);
      if (random() % 2 == 0) {
        buffer.add(Side<0>{}, key, i % 2 == 0);
        model[key].first.push_back(i % 2 == 0);
      } else {
        buffer.add(Side<1>{}, key, model[key].second.emplace_back(std::to_string(i)));
      }
    }
    std::map<int, Both> found;
    buffer.forEach([](auto /*entries*/) {},
                   [&](int key, const auto& lefts, const auto& rights) {
                     for (const bool left : lefts) found[key].first.push_back(left);
                     for (const std::string& right : rights) found[key].second.push_back(right);
                   });
    CHECK(found == model);
    buffer.clear();
  }
}

TEST_CASE("a table and a join's buffer count a huge page that is half full as a whole one") {
  constexpr std::size_t hugePage = 2U << 20U;
  using Record = std::array<char, 1024>;
  KeyTable<int, std::array<char, 1020>> table;
  JoinBuffer<int, Record, Record> buffer;
  for (int key = 0; key <= 1024; ++key) {
    table.at(key);
    buffer.add(Side<0>{}, 0, Record{});
  }
  CHECK(table.bytes() >= hugePage);
  CHECK(buffer.bytes() >= hugePage);
}

TEST_CASE("a combiner rests where keys do not repeat, and tries again later") {
  CombinerBypass bypass;
  const auto rests = [&](std::size_t recordsPerKey) {
    REQUIRE(bypass.shouldCombine(recordsPerKey * maxCombinedKeys));
    for (std::size_t key = 0; key < maxCombinedKeys; ++key) bypass.countPartial();
    return bypass.evaluate();
  };
  CHECK(!rests(2));
  CHECK(rests(1));
  CHECK(!bypass.shouldCombine(maxCombinedKeys));
  CHECK(!bypass.evaluate());
  CHECK(!bypass.shouldCombine(100 * maxCombinedKeys));
  CHECK(!rests(2));
}

TEST_CASE("a combiner is also full when few keys hold much memory") {
  CombinerLimit limit;
  KeyTable<int, std::string> table;
  for (int key = 0; key < 100; ++key) table.at(key).value.resize(1000);
  CHECK(!limit.isReached(100'000, table.size(), &table));
  for (auto& [key, text] : table) text.resize((maxCombinedHeapBytes / 100) + 1);
  CHECK(limit.isReached(100'000, table.size(), &table));
}

TEST_CASE("two texts are one key only if every byte is the same") {
  for (std::size_t size = 0; size < 20; ++size) {
    const std::string text(size, 'a');
    CHECK(sameText(text, std::string(size, 'a')));
    CHECK(!sameText(text, text + '\0'));
    for (std::size_t at = 0; at < size; ++at)
      CHECK(!sameText(text, std::string{text}.replace(at, 1, "b")));
  }
}

}  // namespace tables_test
