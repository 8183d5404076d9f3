// The examples that the pages on Avro, Protobuf, Debezium, Parquet and PostgreSQL quote. The tests
// run each by its name. The job `copy` moves records with every kind of field between two formats.
#include <osprey/avro.hpp>
#include <osprey/parquet.hpp>
#include <osprey/protobuf.hpp>
#include <osprey/tables.hpp>

#include "shop.pb.h"

namespace {

struct Money {
  std::string digits = "0";
};

}  // namespace

template <>
struct osprey::TextCodec<Money> {
  static std::string write(const Money& money) { return money.digits; }
  static Money read(std::string_view text) { return {std::string{text}}; }
};

namespace {

struct Order {
  std::int64_t id = 0;
  std::string customer;
  double amount = 0;
  osprey::Timestamp placed;
  std::optional<std::string> note;
};
OSPREY_FIELDS(Order, id, customer, amount, placed, note);

struct Customer {
  std::string region;
};
OSPREY_FIELDS(Customer, region);

enum class Side : std::uint8_t { Buy, Sell };
OSPREY_ENUM(Side, Buy, Sell);

struct Leg {
  std::int16_t size = 0;
  std::optional<std::string> venue;
};
OSPREY_FIELDS(Leg, size, venue);

struct Everything {
  std::uint64_t id = 0;
  bool flag = false;
  float ratio = 0;
  double price = 0;
  std::string name;
  Side side{};
  osprey::Timestamp time;
  std::chrono::sys_days day;
  std::chrono::milliseconds took{};
  std::optional<std::int64_t> maybe;
  std::vector<std::string> tags;
  std::map<std::int32_t, double> rates;
  Leg leg;
  std::vector<Leg> legs;
  std::vector<std::uint8_t> blob;
  std::pair<std::int32_t, std::string> both;
  std::variant<std::int64_t, std::string> either;
  Money cost;
};
OSPREY_FIELDS(Everything, id, flag, ratio, price, name, side, time, day, took, maybe, tags, rates,
              leg, legs, blob, both, either, cost);

void avro(osprey::Environment& env, const std::string& brokers) {
  env.from(osprey::readKafka<Order>(brokers, "orders").avro())
      .filter([](const Order& order) { return order.amount > 100; })
      .to(osprey::writeKafka(brokers, "large-orders").avro());
}

void protobuf(osprey::Environment& env, const std::string& brokers) {
  env.from(osprey::readKafka<shop::Order>(brokers, "shop-orders").protobuf())
      .filter([](const shop::Order& order) { return order.amount() > 100; })
      .shuffle()
      .to(osprey::writeKafka(brokers, "large-shop-orders").protobuf());
}

void topics(osprey::Environment& env, const std::string& brokers) {
  env.from(osprey::readKafka(brokers, {"web", "app"})).print();
  env.from(osprey::readKafka(brokers, osprey::TopicPattern{"logs-.*"})).print();
}

void debezium(osprey::Environment& env, const std::string& brokers) {
  using Sale = std::pair<Order, Customer>;
  const auto orders =
      env.from(osprey::readKafka<Order>(brokers, "shop.public.orders").debezium<std::int64_t>());
  const auto customers = env.from(
      osprey::readKafka<Customer>(brokers, "shop.public.customers").debezium<std::string>());
  orders.join(customers, &Order::customer)
      .regroup([](const Sale& sale) { return sale.second.region; })
      .running(osprey::sum([](const Sale& sale) { return sale.first.amount; }))
      .to(osprey::writeTable("revenue"));
}

void parquet(osprey::Environment& env) {
  env.from(osprey::readParquet<Order>("orders.parquet"))
      .filter([](const Order& order) { return order.amount > 100; })
      .to(osprey::writeParquet("large/").partitionByDate("placed").type("amount", "decimal(12,2)"));
}

void postgresql(osprey::Environment& env) {
  env.from(osprey::readJsonLines<Order>("orders.jsonl"))
      .groupByKey(&Order::id)
      .latest()
      .to(osprey::writeTable("orders"));
}

void copy(osprey::Environment& env, const std::string& brokers) {
  const std::string& from = env.args().at(1);
  const std::string& to = env.args().at(2);
  const auto scanned = [&] {
    std::vector<Everything> all;
    osprey::Table<std::uint64_t, Everything>{"everything", env.config()}.scan(
        [&](std::uint64_t /*id*/, Everything row) { all.push_back(std::move(row)); });
    return env.from(std::move(all));
  };
  const auto rows = from == "-"       ? env.from(osprey::readJsonLines<Everything>(from))
                    : from == "table" ? scanned()
                    : from.ends_with(".parquet")
                        ? env.from(osprey::readParquet<Everything>(from))
                        : env.from(osprey::readKafka<Everything>(brokers, from).avro());
  if (to == "-") {
    rows.to(osprey::writeJsonLines());
  } else if (to == "table") {
    rows.map([](const Everything& row) { return osprey::KeyValue{row.id, row}; })
        .to(osprey::writeTable("everything"));
  } else if (to.ends_with(".parquet")) {
    rows.to(osprey::writeParquet(to).type("cost", "decimal(20,3)"));
  } else {
    rows.to(osprey::writeKafka(brokers, to).avro());
  }
}

}  // namespace

int main(int argc, char** argv) {
  return osprey::run(argc, argv, [](osprey::Environment& env) {
    const std::string& job = env.args().at(0);
    const std::string brokers = env.config().get("brokers", "");
    if (job == "avro") avro(env, brokers);
    if (job == "protobuf") protobuf(env, brokers);
    if (job == "topics") topics(env, brokers);
    if (job == "debezium") debezium(env, brokers);
    if (job == "parquet") parquet(env);
    if (job == "postgresql") postgresql(env);
    if (job == "copy") copy(env, brokers);
  });
}
