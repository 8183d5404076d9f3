// The options of `mapAsync`.
#pragma once

#include <cstddef>
#include <osprey/core/time.hpp>

namespace osprey {

/// Limits the calls of `mapAsync`, and says how their results are ordered.
struct Async {
  /// How many calls each task may have under way. It must be from 1 to 1,000,000.
  std::size_t inFlight = 100;
  /// A call fails if it has not ended this long after its start. It must be above zero.
  Duration timeout = std::chrono::seconds{30};
  /// Whether the results leave in the order of their records. Otherwise each leaves as it comes.
  bool ordered = true;
};

}  // namespace osprey
