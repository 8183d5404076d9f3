// Osprey's side of the races on Parquet and PostgreSQL.
//
//   stores INPUT -D output=FILE   sums the volume of each symbol in a Parquet file
//   stores -D rows=N              upserts N rows into the table `ticks`
#include <osprey/parquet.hpp>
#include <osprey/tables.hpp>
#include <ranges>

namespace {

struct Tick {
  std::string symbol;
  double price = 0;
  std::int64_t volume = 0;
};
OSPREY_FIELDS(Tick, symbol, price, volume);

struct Totals {
  std::string symbol;
  std::int64_t volume = 0;
  double high = 0;
};
OSPREY_FIELDS(Totals, symbol, volume, high);

void scan(osprey::Environment& env) {
  env.from(osprey::readParquet<Tick>(env.args().at(0)))
      .groupByKey(&Tick::symbol)
      .aggregate(osprey::sum(&Tick::volume), osprey::max(&Tick::price))
      .map([](const auto& row) {
        return Totals{row.key, std::get<0>(row.value), std::get<1>(row.value)};
      })
      .to(osprey::writeCsv(env.config().get<std::string>("output")));
}

void upsert(osprey::Environment& env) {
  env.from(std::views::iota(std::int64_t{}, env.config().get<std::int64_t>("rows")))
      .map([](std::int64_t id) {
        return osprey::KeyValue{
            id, Tick{'S' + std::to_string(id % 500), static_cast<double>(id % 9000) / 4, id % 900}};
      })
      .to(osprey::writeTable("ticks"));
}

}  // namespace

int main(int argc, char** argv) {
  return osprey::run(
      argc, argv, [](osprey::Environment& env) { env.args().empty() ? upsert(env) : scan(env); });
}
