// The steps of a pattern and their rules, without the conditions, which need the record type.
#pragma once

#include <array>
#include <optional>
#include <osprey/core/time.hpp>
#include <string>
#include <vector>

namespace osprey {

/// Which matches count when several overlap. Matches are ranked by earliest start, then earliest
/// end, then most records.
enum class Skip : std::uint8_t {
  PastLast,  ///< The first match counts, and the search goes on after its last record.
  ToNext,    ///< The first match for each starting record counts.
  None,      ///< All matches count.
};

namespace detail {

/// How a step relates to the record that was taken before it.
enum class Contiguity : std::uint8_t { Next, FollowedBy, NotNext, NotFollowedBy };

// The names in YAML and in messages, in the order of the enumerators.
inline constexpr std::array contiguityNames{"next", "followedBy", "notNext", "notFollowedBy"};
inline constexpr std::array skipNames{"pastLast", "toNext", "none"};

struct StepSpec {
  std::string name;
  Contiguity contiguity = Contiguity::FollowedBy;
  /// How many records it takes, if it takes any. With no `most`, there is no upper limit.
  std::int64_t least = 1;
  std::optional<std::int64_t> most = 1;
  bool isOptional = false;
  bool isConsecutive = false;
  /// Whether its condition is given the records that have been taken so far.
  bool readsMatched = false;

  /// A least of 0 makes the step optional.
  void repeat(std::int64_t atLeast, std::optional<std::int64_t> atMost);
  [[nodiscard]] bool isNegative() const { return contiguity >= Contiguity::NotNext; }
};

struct PatternSpec {
  static constexpr std::size_t maxSteps = 64;

  std::vector<StepSpec> steps;
  std::optional<Duration> within{};
  Skip skip = Skip::PastLast;

  /// Why the pattern makes no sense, or empty.
  [[nodiscard]] std::string validationError() const;
  /// What the saved partial matches depend on, for `StateSpec::settings`.
  [[nodiscard]] std::string describe() const;
};

}  // namespace detail
}  // namespace osprey
