// Random plans of changelogs, against SQLite's answer on the final tables.
#include <fmt/format.h>
#include <sqlite3.h>

#include <random>

#include "recovery/runs.hpp"

namespace changelog_model_test {

using namespace test;
using Number = std::int64_t;

/// `a` is also a foreign key, and `b` a value to measure.
struct Row {
  Number a = 0;
  Number b = 0;
  auto operator<=>(const Row&) const = default;
};

struct Change {
  Number key = 0;
  Row row;
  bool deletes = false;
};

using Table = osprey::Changelog<Number, Row>;
using Rows = std::map<Number, Row>;

/// A changelog, and the query with the columns `k`, `a` and `b` that it must equal.
struct Query {
  Table table;
  std::string sql;
};

/// It has no `remove`, and its result depends on every row.
struct Squares {
  static Number create() { return 0; }
  static void add(Number& sum, const Row& row) { sum += row.b * row.b; }
  static void merge(Number& sum, Number other) { sum += other; }
  static Number result(Number sum) { return sum; }
};

Query regrouped(const Query& input, Number groups, bool usesTrie) {
  const auto rows = input.table.regroup([groups](const Row& row) { return row.a % groups; });
  const auto sqlWith = [&](std::string_view columns) {
    return fmt::format("SELECT a % {} AS k, {} FROM ({}) GROUP BY 1", groups, columns, input.sql);
  };
  if (!usesTrie) {
    return {rows.running(osprey::count(), osprey::countDistinct(&Row::b), osprey::sum(&Row::b))
                .mapValues([](const auto& all) {
                  const auto& [count, distinct, sum] = all;
                  return Row{static_cast<Number>(count + distinct), sum % 1000};
                }),
            sqlWith("count(*) + count(DISTINCT b) AS a, sum(b) % 1000 AS b")};
  }
  return {rows.running(osprey::min(&Row::b), osprey::count(), osprey::topK(3, &Row::b), Squares{})
              .mapValues([](const auto& all) {
                const auto& [least, count, top, squares] = all;
                return Row{least + static_cast<Number>(count), (top.front().b + squares) % 1000};
              }),
          sqlWith("min(b) + count(*) AS a, (max(b) + sum(b * b)) % 1000 AS b")};
}

Query joined(const Query& left, const Query& right, bool keepsLeft, bool byForeignKey) {
  const auto combine = [](const auto& pair) {
    const Row partner = std::optional<Row>{pair.second}.value_or(Row{7, 7});
    return Row{partner.a, (pair.first.b + partner.b) % 1000};
  };
  const auto foreignKey = [](const Row& row) {
    return row.a == 3 ? std::nullopt : std::optional{row.a};
  };
  const Table& one = left.table;
  return {
      byForeignKey ? (keepsLeft ? one.leftJoin(right.table, foreignKey).mapValues(combine)
                                : one.join(right.table, foreignKey).mapValues(combine))
                   : (keepsLeft ? one.leftJoin(right.table).mapValues(combine)
                                : one.join(right.table).mapValues(combine)),
      fmt::format("SELECT l.k AS k, coalesce(r.a, 7) AS a, (l.b + coalesce(r.b, 7)) % 1000 AS b "
                  "FROM ({}) l {} JOIN ({}) r ON r.k = {}",
                  left.sql, keepsLeft ? "LEFT" : "", right.sql,
                  byForeignKey ? "nullif(l.a, 3)" : "l.k")};
}

Query randomQuery(std::mt19937& random, const std::vector<Query>& inputs, int depth) {
  if (depth == 0) return inputs[random() % inputs.size()];
  const Query input = randomQuery(random, inputs, depth - 1);
  const auto choice = random() % 8;
  if (choice == 0) {
    const auto tasks = static_cast<Number>(1 + (random() % 3));
    return {input.table.filter([](const Row& row) { return row.b % 3 != 0; }).parallelism(tasks),
            fmt::format("SELECT * FROM ({}) WHERE b % 3 != 0", input.sql)};
  }
  if (choice < 4) return regrouped(input, random() % 2 == 0 ? 3 : 40, choice > 1);
  return joined(input, randomQuery(random, inputs, static_cast<int>(random() % depth)),
                choice % 2 == 0, choice > 4 || depth == 1);
}

Rows answerOf(const std::string& sql, const std::vector<std::vector<Change>>& inputs) {
  std::string script = "BEGIN;";
  for (std::size_t table = 0; table < inputs.size(); ++table) {
    script += fmt::format("CREATE TABLE t{} (k INTEGER PRIMARY KEY, a, b);", table);
    for (const auto& [key, row, deletes] : inputs[table]) {
      script +=
          deletes ? fmt::format("DELETE FROM t{} WHERE k = {};", table, key)
                  : fmt::format("REPLACE INTO t{} VALUES ({}, {}, {});", table, key, row.a, row.b);
    }
  }
  const auto addRow = [](void* rows, int /*count*/, char** cells, char** /*names*/) {
    (*static_cast<Rows*>(rows))[std::stoll(cells[0])] = {std::stoll(cells[1]),
                                                         std::stoll(cells[2])};
    return 0;
  };
  Rows rows;
  sqlite3* database = nullptr;
  sqlite3_open(":memory:", &database);
  CHECK(sqlite3_exec(database, (script + sql).c_str(), addRow, &rows, nullptr) == SQLITE_OK);
  sqlite3_close(database);
  return rows;
}

/// Also checks that each update follows from the one before.
Rows replay(const std::vector<osprey::Update<Number, Row>>& updates) {
  Rows rows;
  std::size_t broken = 0;
  for (const auto& [key, before, after] : updates) {
    const auto held = rows.extract(key);
    if (before == after || before != (held ? std::optional{held.mapped()} : std::nullopt)) ++broken;
    if (after) rows[key] = *after;
  }
  CHECK(broken == 0);
  return rows;
}

TEST_CASE("a random plan gives SQL's table, at any parallelism and through failures") {
  constexpr std::size_t changes = 600;
  std::size_t rowsSeen = 0;
  for (unsigned seed = 0; seed < 60; seed += stride()) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const auto below = [&](Number limit) { return static_cast<Number>(random() % limit); };
    std::vector<std::vector<Change>> inputs(2);
    for (const Number keys : {12, 250}) {
      std::generate_n(std::back_inserter(inputs[keys > 12 ? 1 : 0]), changes,
                      [&] { return Change{below(keys), {below(15), below(50)}, below(5) == 0}; });
    }

    Runs runs;
    runs.config.set("osprey.checkpoint.interval", 1ms);
    const auto run = [&](std::size_t failAt) {
      runs.config.set("osprey.parallelism", 1 + below(3))
          .set("osprey.batch.size", 1 + below(20))
          .set("osprey.chaining", below(4) > 0)
          .set("osprey.state.memory", seed % 6 == 0 ? "32KB" : "auto");
      osprey::Environment env{runs.config};
      std::vector<Query> tables;
      for (const std::vector<Change>& input : inputs) {
        const auto changeAt = [&input, failAt](std::uint64_t index) {
          if (index % 32 == 0) std::this_thread::sleep_for(1ms);
          return index == failAt ? throw osprey::Error{"crash"} : input[index];
        };
        tables.push_back({env.generate(changes, changeAt)
                              .groupByKey(&Change::key)
                              .latest(&Change::deletes)
                              .mapValues(&Change::row),
                          fmt::format("SELECT * FROM t{}", tables.size())});
      }
      std::mt19937 plan{seed};
      const Query query = randomQuery(plan, tables, static_cast<int>(1 + (seed % 3)));
      for (const Query& table : tables) table.table.snapshot().forEach([](const auto&) {});
      const auto updates = query.table.updates().collect();
      const auto snapshot = query.table.snapshot().collect();
      env.execute();

      CAPTURE(query.sql);
      const Rows expected = answerOf(query.sql, inputs);
      Rows found;
      for (const auto& [key, row] : snapshot.get()) found[key] = row;
      CHECK(found == expected);
      CHECK(replay(updates.get()) == expected);
      rowsSeen += expected.size();
    };
    for (std::size_t failure = 1; failure <= seed % 3; ++failure)
      CHECK_REFUSED(run((failure * 200) + below(100)), "crash");
    run(changes);
  }
  CHECK(rowsSeen > 0);
}

}  // namespace changelog_model_test
