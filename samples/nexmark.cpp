// Prints the rows of a NEXMark query, over the events of a made-up auction house.
//
//   nexmark QUERY [-D events=1000000] [-D rate=10000]
#include <osprey/osprey.hpp>

#include "nexmark/generator.hpp"
#include "nexmark/queries.hpp"

namespace {

struct Query {
  std::string_view title;
  void (*print)(const nexmark::Events&);
};

template <auto Rows>
void print(const nexmark::Events& events) {
  Rows(events).print();
}

constexpr std::array queries{
    Query{"pass-through", print<nexmark::passThrough>},
    Query{"currency conversion", print<nexmark::currencyConversion>},
    Query{"selection", print<nexmark::selection>},
    Query{"local item suggestion", print<nexmark::localItemSuggestion>},
    Query{"average price by category", print<nexmark::averagePriceByCategory>},
    Query{"hot items", print<nexmark::hotItems>},
    Query{"average price by seller", print<nexmark::averagePriceBySeller>},
    Query{"highest bid", print<nexmark::highestBid>},
    Query{"new sellers", print<nexmark::newSellers>},
};

Query chosen(const std::vector<std::string>& args) {
  std::string usage = "give the number of one query:";
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const std::string number = std::to_string(i);
    if (args == std::vector{number}) return queries[i];
    usage.append("\n  ").append(number).append("  ").append(queries[i].title);
  }
  throw osprey::UsageError{usage};
}

void build(osprey::Environment& env) {
  const Query query = chosen(env.args());
  const auto count = env.config().get<std::uint64_t>("events", 1'000'000);
  const auto rate = env.config().get<std::uint64_t>("rate", 10'000);
  if (rate == 0) throw osprey::UsageError{"rate must be at least 1 event a second"};

  const nexmark::Generator generator{rate};
  query.print(env.generate(count, generator)
                  .eventTime(nexmark::timeOf, osprey::outOfOrder(generator.disorder())));
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
