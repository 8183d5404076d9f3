#include "http/http_operator.hpp"

#include <fmt/format.h>

#include <osprey/dsl/windows.hpp>

namespace osprey::detail::http {

std::vector<std::string> describeHttpNode(Node& node, const HttpOptions& options) {
  constexpr std::size_t mostInFlight = 1000;  // each may need a socket
  if (options.inFlight < 1 || options.inFlight > mostInFlight) {
    node.addArgumentError(
        fmt::format("inFlight is {}: it must be from 1 to {}", options.inFlight, mostInFlight));
  }
  node.addArgumentError(durationError("the time-out", options.timeout));
  if (options.retryFor < Duration::zero()) node.addArgumentError("retryFor must not be negative");
  CallQueue::describe(node, asyncOptionsOf(options, true));
  try {
    return RequestTemplate{options}.fields();
  } catch (const Error& error) {
    node.addArgumentError(error.what());
    return {};
  }
}

Async asyncOptionsOf(const HttpOptions& options, bool ordered) {
  return {.inFlight = options.inFlight, .timeout = std::chrono::years{10}, .ordered = ordered};
}

}  // namespace osprey::detail::http
