// A windowed sum described by data, so that one description can be run in several ways and
// modelled.
#pragma once

#include <osprey/osprey.hpp>

#include "support/checks.hpp"

namespace test {

/// Times are in milliseconds.
using Ms = std::int64_t;

inline osprey::Timestamp at(Ms time) { return osprey::Timestamp{1ms * time}; }
inline Ms msOf(osprey::Timestamp time) { return time.time_since_epoch() / 1ms; }

struct Step {
  enum class Kind : std::uint8_t { Record, Watermark, Clock };
  Kind kind;
  Ms time;
  int key = 0;
  std::int64_t value = 0;
};

/// After `count` records, or `delay` after the first. Never, if both are 0.
struct Pace {
  std::int64_t count = 0;
  Ms delay = 0;
};

struct Rules {
  Ms size = 0;
  Ms slide = size;
  Ms offset = 0;
  Ms gap = 0;  // for sessions, in place of the three above
  Ms lateness = 0;
  osprey::Accumulation mode = osprey::Accumulation::Accumulating;
  Pace early{};
  Pace late{.count = 1};
};

struct Sum {
  char timing;  // `e`arly, `o`n time, `l`ate or `r`etraction
  Ms start;
  Ms end;
  std::int64_t value;
  auto operator<=>(const Sum&) const = default;
};

inline std::ostream& operator<<(std::ostream& out, const Sum& sum) {
  return out << sum.timing << '[' << sum.start << ',' << sum.end << ")=" << sum.value;
}

/// What one key gave.
struct Outcome {
  std::vector<Sum> panes;
  std::vector<Ms> dropped{};
};

/// Only the panes of one window have an order.
inline std::vector<Sum> byWindow(std::vector<Sum> panes) {
  std::ranges::stable_sort(panes, {},
                           [](const Sum& pane) { return std::pair{pane.start, pane.end}; });
  return panes;
}

enum class Way : std::uint8_t { BuiltIn, Grouped, OwnParts };

/// Runs the steps through the public API.
std::map<int, Outcome> play(const Rules& rules, const std::vector<Step>& steps,
                            const osprey::Config& config, Way way = Way::BuiltIn);

}  // namespace test
