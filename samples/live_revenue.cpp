// Keeps the revenue of each region right while orders are amended or cancelled, and customers move.
// It prints the final table, or with `follow` each change as the files grow.
//
//   live_revenue [ORDERS CUSTOMERS] [-D follow=true]
#include <osprey/osprey.hpp>

namespace {

/// A later row for the same id replaces an earlier one.
struct Order {
  std::string id;
  std::string customer;
  double amount = 0;
  bool cancelled = false;
};
OSPREY_FIELDS(Order, id, customer, amount, cancelled);

struct Customer {
  std::string id;
  std::string region;
};
OSPREY_FIELDS(Customer, id, region);

void build(osprey::Environment& env) {
  std::vector<std::string> paths = env.args();
  if (paths.empty()) paths = {SAMPLE_DATA "/orders.csv", SAMPLE_DATA "/customers.csv"};
  if (paths.size() != 2) throw osprey::UsageError{"give two files: the orders, and the customers"};
  const bool follows = env.config().get("follow", false);

  const auto orders = env.from(osprey::readCsv<Order>(paths[0]).follow(follows))
                          .groupByKey(&Order::id)
                          .latest(&Order::cancelled);
  const auto customers = env.from(osprey::readCsv<Customer>(paths[1]).follow(follows))
                             .groupByKey(&Customer::id)
                             .latest();

  using Sale = std::pair<Order, Customer>;
  const auto revenue =
      orders.join(customers, &Order::customer)
          .name("sales")
          .regroup([](const Sale& sale) { return sale.second.region; })
          .running(osprey::count(), osprey::sum([](const Sale& sale) { return sale.first.amount; }))
          .name("revenue");

  follows ? revenue.updates().print() : revenue.snapshot().print();
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
