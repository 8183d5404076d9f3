// Jobs of one step, for the connectors' suites.
#pragma once

#include <osprey/osprey.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace test {

using Strings = std::vector<std::string>;

template <class Source>
auto recordsOf(const Source& source, const osprey::Config& config = {}) {
  osprey::Environment env{config};
  const auto records = env.from(source).collect();
  env.execute();
  return records.get();
}

template <class T, class Sink>
void writeAll(std::vector<T> records, const Sink& sink) {
  osprey::Environment env;
  env.from(std::move(records)).to(sink);
  env.execute();
}

/// Gives each text a file of its own.
class Texts : public Folder {
 public:
  template <class T = osprey::Record>
  auto csv(std::string_view text) {
    return osprey::readCsv<T>(write(std::to_string(++files_) + ".csv", text));
  }

  template <class T = osprey::Record>
  auto json(std::string_view text) {
    return osprey::readJsonLines<T>(write(std::to_string(++files_) + ".jsonl", text));
  }

 private:
  int files_ = 0;
};

/// 2024-03-14T09:30:00Z
constexpr osprey::Timestamp opening{1'710'408'600s};

enum class Side : std::uint8_t { Buy, Sell, SellShort };
OSPREY_ENUM(Side, Buy, Sell, SellShort);

struct Sale {
  std::string shop;
  double amount = 0;
  bool operator==(const Sale&) const = default;
};
OSPREY_FIELDS(Sale, shop, amount);

using Sales = std::vector<Sale>;

}  // namespace test
