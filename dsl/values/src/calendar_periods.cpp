#include <array>
#include <osprey/dsl/calendar_periods.hpp>

#include "time_zone.hpp"

namespace osprey::detail {
namespace {

/// The first day of the period that is `ahead` periods after the one that has `day`.
absl::CivilDay firstDayOf(Calendar unit, absl::CivilDay day, std::int64_t ahead) {
  if (unit == Calendar::Year) return absl::CivilYear{day} + ahead;
  if (unit == Calendar::Month) return absl::CivilMonth{day} + ahead;
  if (unit == Calendar::Day) return day + ahead;
  return absl::PrevWeekday(day + 1, absl::Weekday::monday) + (7 * ahead);
}

}  // namespace

CalendarPeriods::CalendarPeriods(Calendar unit, const std::string& zone)
    : unit_{unit}, zone_{std::make_shared<TimeZone>(zone)} {}

std::pair<Timestamp, Timestamp> CalendarPeriods::around(Timestamp time) const {
  const absl::TimeZone& zone = zone_->rules();
  const absl::CivilDay day =
      absl::ToCivilDay(absl::FromUnixNanos(time.time_since_epoch().count()), zone);
  // A midnight that comes twice counts the first time, and one that is skipped at the change.
  const auto startOf = [&](std::int64_t ahead) {
    const absl::Time start = absl::FromCivil(firstDayOf(unit_, day, ahead), zone);
    return Timestamp{Duration{absl::ToUnixNanos(start)}};
  };
  // Where the clocks go back over midnight, the date is the old one again in the new period.
  const std::int64_t ahead = time < startOf(1) || time == Timestamp::max() ? 0 : 1;
  return {startOf(ahead), startOf(ahead + 1)};
}

std::string CalendarPeriods::describe() const {
  constexpr std::array names{"days", "weeks", "months", "years"};
  return names.at(static_cast<std::size_t>(unit_)) + (" in " + zone_->rules().name());
}

}  // namespace osprey::detail
