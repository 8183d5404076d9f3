// Matches the keys under `osprey.operators` with operators.
#pragma once

#include <fnmatch.h>

#include <osprey/detail/compiler/passes.hpp>

namespace osprey::detail {

inline bool matchesName(const std::string& pattern, const Node& node) {
  return node.isOperator() &&
         (pattern == node.name || fnmatch(pattern.c_str(), node.name.c_str(), 0) == 0);
}

/// The override for the node, among those for which `applies(pattern, node)` is true. An exact name
/// wins, and then the last pattern given.
template <class Value, class Applies>
const Override<Value>* overrideFor(const Node& node, const std::vector<Override<Value>>& overrides,
                                   Applies applies) {
  const Override<Value>* last = nullptr;
  for (const Override<Value>& each : overrides) {
    if (!applies(each.pattern, node)) continue;
    if (each.pattern == node.name) return &each;
    last = &each;
  }
  return last;
}

/// The end of a message about a pattern that matches nothing: a near miss, or all the names.
std::string suggestOperator(const std::string& pattern, const Graph& graph);

}  // namespace osprey::detail
