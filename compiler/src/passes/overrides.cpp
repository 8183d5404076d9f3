#include "passes/overrides.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <osprey/detail/config/text.hpp>
#include <range/v3/range/conversion.hpp>
#include <range/v3/view/filter.hpp>
#include <range/v3/view/transform.hpp>

namespace osprey::detail {

std::string suggestOperator(const std::string& pattern, const Graph& graph) {
  const auto names = graph.nodes | ranges::views::filter(&Node::isOperator) |
                     ranges::views::transform(&Node::name) | ranges::to_vector;
  const std::string meant = nearest(pattern, names);
  return isNearMiss(pattern, meant) ? fmt::format("did you mean '{}'?", meant)
                                    : fmt::format("the operators are {}", fmt::join(names, ", "));
}

}  // namespace osprey::detail
