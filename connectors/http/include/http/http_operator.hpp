// What the operators that make HTTP requests have in common.
#pragma once

#include <osprey/detail/dsl/operators/map_async.hpp>

#include "http/client.hpp"

namespace osprey::detail::http {

/// Marks the node as asynchronous, and gives it an argument error if an option is wrong. Returns
/// the fields that the URL and the headers use.
std::vector<std::string> describeHttpNode(Node& node, const HttpOptions& options);

/// A `Client` ends every call by itself, so these options have no time-out that could be reached.
Async asyncOptionsOf(const HttpOptions& options, bool ordered);

}  // namespace osprey::detail::http
