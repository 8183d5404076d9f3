// The example that docs/changelogs.md quotes, word for word.
#include <osprey/tables.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace docs_changelogs_test {

struct Order {
  int id = 0;
  std::string customer;
  double amount = 0;
  bool cancelled = false;
};

struct Customer {
  std::string id;
  std::string region;
};

TEST_CASE("the manual's revenue by region, kept in a table") {
  const test::Folder folder;
  const auto config = osprey::Config{}
                          .set("osprey.tables.store", folder.path("tables.db"))
                          .set("osprey.batch.size", 1);
  osprey::Environment env{config};
  const auto orderRows = env.from(std::vector<Order>{
      {1, "ann", 20}, {2, "bob", 5}, {3, "cyd", 8}, {1, "ann", 25}, {3, "cyd", 8, true}});
  const auto customerRows = env.from(
      std::vector<Customer>{{"ann", "north"}, {"bob", "north"}, {"cyd", "east"}, {"bob", "south"}});

  using Sale = std::pair<Order, Customer>;
  const auto orders = orderRows.groupByKey(&Order::id).latest(&Order::cancelled);
  const auto customers = customerRows.groupByKey(&Customer::id).latest();
  orders.join(customers, &Order::customer)
      .regroup([](const Sale& sale) { return sale.second.region; })
      .running(osprey::sum([](const Sale& sale) { return sale.first.amount; }))
      .to(osprey::writeTable("revenue"));

  env.execute();
  const osprey::Table<std::string, double> table{"revenue", config};
  CHECK(table.get("north") == 25);
  CHECK(table.get("south") == 5);
  CHECK(!table.get("east"));
}

}  // namespace docs_changelogs_test
