// The options of the HTTP connectors. docs/http.md describes each.
#pragma once

#include <map>
#include <optional>
#include <osprey/core/time.hpp>
#include <string>

namespace osprey::detail {

struct HttpOptions {
  std::string url{};
  std::map<std::string, std::string> headers{};
  std::size_t inFlight = 1;
  Duration timeout = std::chrono::seconds{30};
  Duration retryFor = std::chrono::minutes{5};
  std::optional<std::string> caFile{};
  /// Each request is tried only once.
  bool callerRetries = false;
};

struct HttpWriteOptions : HttpOptions {
  std::optional<std::size_t> batch{};
  Duration batchDelay = std::chrono::seconds{1};
};

}  // namespace osprey::detail
