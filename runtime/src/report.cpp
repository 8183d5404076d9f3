#include <fmt/format.h>

#include <osprey/config/error.hpp>
#include <osprey/runtime/report.hpp>

namespace osprey {

const OperatorReport& RunReport::at(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const OperatorReport& report : operators) {
    if (report.name == name) return report;
    names.emplace_back(report.name);
  }
  throw Error{
      fmt::format("no operator is named '{}'. The names are {}", name, fmt::join(names, ", "))};
}

}  // namespace osprey
