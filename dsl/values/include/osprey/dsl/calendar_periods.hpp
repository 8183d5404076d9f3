// The days, weeks, months and years of a time zone.
#pragma once

#include <memory>
#include <osprey/core/time.hpp>
#include <string>

namespace osprey {

/// A period between two local midnights. A week starts on Monday.
enum class Calendar : std::uint8_t { Day, Week, Month, Year };

namespace detail {

class TimeZone;

class CalendarPeriods {
 public:
  /// Throws `UsageError` if there is no such zone.
  CalendarPeriods(Calendar unit, const std::string& zone);

  /// The start of the period that has this time, and the start of the next.
  [[nodiscard]] std::pair<Timestamp, Timestamp> around(Timestamp time) const;
  /// Such as `days in Europe/Berlin`.
  [[nodiscard]] std::string describe() const;

 private:
  Calendar unit_;
  std::shared_ptr<const TimeZone> zone_;
};

}  // namespace detail
}  // namespace osprey
