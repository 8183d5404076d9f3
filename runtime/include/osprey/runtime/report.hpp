// What a job has done.
#pragma once

#include <cstdint>
#include <osprey/runtime/time.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace osprey {

/// Summed over the operator's tasks.
struct OperatorReport {
  std::string name;
  std::size_t parallelism = 0;
  std::uint64_t recordsIn = 0;
  std::uint64_t recordsOut = 0;
  /// A source's bad records, those too late for a window or a join, and those past `maxJump`.
  std::uint64_t recordsDropped = 0;
};

struct RunReport {
  /// In the order in which the program added them.
  std::vector<OperatorReport> operators;
  Duration elapsed{};
  /// Whether the job was told to stop before it had ended.
  bool stopped = false;
  /// These are also written to stderr.
  std::vector<std::string> warnings;

  /// Throws `Error` if no operator has this name.
  [[nodiscard]] const OperatorReport& at(std::string_view name) const;
};

}  // namespace osprey
