// These run on SQLite, and again on Redis and PostgreSQL under tests/services.
#include <rapidcheck.h>

#include <osprey/tables.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace any_store_test {

using osprey::KeyValue;
using osprey::Table;
using Texts = Table<std::string, std::string>;

struct Store {
  test::Folder folder;
  osprey::Config config;

  Store() {
    const char* given = std::getenv("OSPREY_TEST_STORE");  // NOLINT(concurrency-mt-unsafe)
    config.set("osprey.tables.store", given == nullptr ? folder.path("tables.db") : given);
  }
};

template <class K, class V>
std::map<K, V> contentOf(const Table<K, V>& table) {
  std::map<K, V> content;
  table.scan(
      [&](K key, V value) { CHECK(content.emplace(std::move(key), std::move(value)).second); });
  return content;
}

struct Customer {
  std::string name;
  std::optional<double> credit;
  std::vector<osprey::Timestamp> visits;
  bool operator==(const Customer&) const = default;
};
OSPREY_FIELDS(Customer, name, credit, visits);

TEST_CASE_FIXTURE(Store, "a table does what a map does, with any bytes") {
  Texts table{"model", config};
  std::map<std::string, std::string> model;
  CHECK(rc::check([&](const std::vector<std::pair<std::string, std::string>>& entries) {
    for (const auto& [text, value] :
         std::span{entries}.first(std::min<std::size_t>(entries.size(), 2))) {
      const std::string key = text.substr(0, value.size() % 3);
      RC_ASSERT(table.get(key).value_or("none") == (model.contains(key) ? model[key] : "none"));
      if (text.size() % 3 == 0) {
        table.erase(key);
        model.erase(key);
      } else {
        table.put(key, model[key] = value);
      }
    }
  }));
  CHECK(contentOf(Texts{"model", config}) == model);
}

TEST_CASE_FIXTURE(Store, "names and keys stay text") {
  Texts bystander{"bystander", config};
  bystander.put("a", "b");
  for (const std::string text :
       {R"(x"; DROP TABLE bystander; --)", "' OR 1=1 --", "%s%n %w *", "a b] é`"}) {
    Texts table{text, config};
    const std::string key = text + std::string{"\r\nFLUSHALL\r\n\0z", 14};
    table.put(key, key);
    table.erase(text);
    CHECK(contentOf(table) == std::map<std::string, std::string>{{key, key}});
  }
  CHECK(bystander.get("a") == "b");
}

TEST_CASE_FIXTURE(Store, "arrays of char that differ after a NUL are different keys") {
  using Id = std::array<char, 4>;
  const std::map<Id, Id> entries{{{'a', 0, 'b', 'c'}, {0, 0, 0, 'x'}},
                                 {{'a', 0, 'b', 0}, {'\xFF', 0, '\x80', 0}},
                                 {{'a', 0, 0, 0}, {'o', 'k', 0, 0}}};
  Table<Id, Id> bare{"bare", config};
  Table<std::pair<Id, int>, Id> nested{"nested", config};
  for (const auto& [key, value] : entries) {
    bare.put(key, value);
    nested.put({value, 1}, key);
  }
  CHECK(contentOf(bare) == entries);
  for (const auto& [key, value] : contentOf(nested)) CHECK(entries.at(value) == key.first);
  CHECK(contentOf(nested).size() == entries.size());
  CHECK(Texts{"bare", config}.get("a") == "ok");
}

TEST_CASE_FIXTURE(Store, "a window with no bounds is a key and a value") {
  const osprey::TimeWindow always{osprey::Timestamp::min(), osprey::Timestamp::max()};
  using Key = osprey::PaneKey<std::string>;
  Table<Key, osprey::Timestamp> table{"unbounded", config};
  table.put({"a", always}, always.end);
  CHECK(table.get({"a", always}) == always.end);
  CHECK(contentOf(table) == std::map<Key, osprey::Timestamp>{{{"a", always}, always.end}});
}

TEST_CASE_FIXTURE(Store, "the stored text is that of format 1") {
  using Key = osprey::PaneKey<std::tuple<std::string, int>>;
  const Key key{{"a", -1}, {osprey::Timestamp{1s}, osprey::Timestamp::max()}};
  const Customer ada{"Ada \"L\"", 0.1, {osprey::Timestamp{1ms}}};
  const std::map<std::string, std::string> stored{
      {R"({"key":["a",-1],"window":{"start":"1970-01-01T00:00:01Z","end":"2262-04-11T23:47:16.854775807Z"}})",
       R"({"name":"Ada \"L\"","credit":0.1,"visits":["1970-01-01T00:00:00.001Z"]})"}};
  Table<Key, Customer> typed{"typed", config};
  typed.put(key, ada);
  CHECK(contentOf(Texts{"typed", config}) == stored);
  CHECK(contentOf(typed) == std::map<Key, Customer>{{key, ada}});

  Table<double, osprey::Duration> scalars{"scalars", config};
  scalars.put(-0.0, 90s);
  scalars.put(1.234, 1ms);
  CHECK(scalars.get(0) == 90s);
  CHECK(contentOf(scalars).at(1.234) == 1ms);
  CHECK(contentOf(Texts{"scalars", config}) ==
        std::map<std::string, std::string>{{"0", "90s"}, {"1.234", "1ms"}});

  Texts{"scalars", config}.put("2", "soon");
  CHECK_REFUSED(scalars.get(2), "cannot read the value of '2' in the table 'scalars' of ");
}

TEST_CASE_FIXTURE(Store,
                  "writeTable keeps each key's last value, and a scan may change the table") {
  constexpr std::uint64_t keys = 2500;
  osprey::Environment env{config};
  env.generate(2 * keys, [](std::uint64_t i) { return KeyValue{i % keys, i}; })
      .to(osprey::writeTable("last"));
  env.execute();

  Table<std::uint64_t, std::uint64_t> table{"last", config};
  std::uint64_t seen = 0;
  table.scan([&](std::uint64_t key, std::uint64_t value) {
    seen += value == key + keys ? 1 : 0;
    if (key % 100 == 0) table.erase(key);
  });
  CHECK(seen == keys);
  CHECK(contentOf(table).size() == keys - 25);
}

TEST_CASE_FIXTURE(Store, "a retraction erases its pane") {
  using Pane = osprey::Pane<std::string, int>;
  const osprey::TimeWindow first{osprey::Timestamp{0s}, osprey::Timestamp{1s}};
  const osprey::TimeWindow merged{osprey::Timestamp{0s}, osprey::Timestamp{2s}};
  const auto write = [&](std::vector<Pane> panes) {
    osprey::Environment env{config};
    env.from(std::move(panes)).to(osprey::writeTable("panes"));
    env.execute();
  };
  write({{"a", first, 1}, {"b", first, 1}});
  write({{"a", first, 1, osprey::Timing::Early, true}, {"a", merged, 2}});
  using Key = osprey::PaneKey<std::string>;
  CHECK(contentOf(Table<Key, int>{"panes", config}) ==
        std::map<Key, int>{{{"a", merged}, 2}, {{"b", first}, 1}});
}

TEST_CASE_FIXTURE(Store, "with checkpoints, a change waits for one unless it is told not to") {
  config.set("osprey.checkpoint.dir", folder.path("state")).set("osprey.checkpoint.interval", 1h);
  osprey::Environment env{config};
  osprey::Inlet<KeyValue<std::string, std::string>> inlet{4};
  const auto entries = env.from(inlet);
  entries.to(osprey::writeTable("exact"));
  entries.to(osprey::writeTable("eager").atLeastOnce());
  osprey::Job job = env.start();
  inlet.push({"a", "b"});
  test::waitUntil([eager = Texts{"eager", config}] { return eager.get("a").has_value(); });
  const Texts exact{"exact", config};
  CHECK(!exact.get("a"));
  job.savepoint();
  test::waitUntil([&] { return exact.get("a").has_value(); });
}

TEST_CASE_FIXTURE(Store, "a cache answers from memory until it is due or full") {
  Texts table{"cached", config};
  table.put("a", "old");
  osprey::TableCache<std::string, std::string> slow{table, 1h, 2};
  osprey::TableCache<std::string, std::string> quick{table, 5ms};
  for (auto* cache : {&slow, &quick}) {
    CHECK(cache->get("a") == "old");
    CHECK(!cache->get("b"));
    CHECK(cache->entries().size() == 1);
  }
  table.put("a", "new");
  table.put("b", "new");
  std::this_thread::sleep_for(5ms);
  CHECK(quick.get("a") == "new");
  CHECK(quick.get("b") == "new");
  CHECK(quick.entries().size() == 2);
  CHECK(slow.get("a") == "old");
  CHECK(!slow.get("b"));
  CHECK(slow.entries().size() == 1);
  CHECK(!slow.get("c"));
  CHECK(slow.get("a") == "new");
}

TEST_CASE_FIXTURE(Store, "lookUp gives each record its entry, in every task") {
  Table<std::uint64_t, std::uint64_t>{"squares", config}.put(3, 9);
  osprey::Environment env{config.set("osprey.parallelism", 3)};
  const auto found = lookUp(env.generate(10'000, std::identity{}),
                            osprey::TableCache<std::uint64_t, std::uint64_t>{"squares", 1h},
                            [](std::uint64_t i) { return i % 5; })
                         .collect();
  env.execute();
  CHECK(found.get().size() == 10'000);
  CHECK(std::ranges::all_of(found.get(), [](const auto& joined) {
    return joined.key == joined.left % 5 && joined.right.value_or(0) == (joined.key == 3 ? 9 : 0);
  }));
}

}  // namespace any_store_test
