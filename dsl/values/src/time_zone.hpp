// A zone of the system's time zone database.
#pragma once

#include <absl/time/time.h>

#include <osprey/detail/values/times.hpp>

#include "time_spelling.hpp"

namespace osprey::detail {

class TimeZone {
 public:
  /// Throws `UsageError` if there is no such zone.
  explicit TimeZone(const std::string& name);

  /// Throws `DecodeError` if the zone's clocks skip this time.
  [[nodiscard]] ParsedTime toUtc(const SpeltTime& local) const;
  /// How many seconds the zone is ahead of UTC, at so many seconds since 1970.
  [[nodiscard]] std::int64_t offsetAt(std::int64_t seconds) const;
  [[nodiscard]] const absl::TimeZone& rules() const { return zone_; }

 private:
  absl::TimeZone zone_;
};

}  // namespace osprey::detail
