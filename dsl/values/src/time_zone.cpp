#include "time_zone.hpp"

#include <filesystem>
#include <osprey/config/error.hpp>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/kit/decode_error.hpp>
#include <vector>

namespace osprey::detail {
namespace {

/// Lists the folder that Abseil reads, so that a name can be matched in any letter case.
std::vector<std::string> listZones() {
  const char* const chosen = std::getenv("TZDIR");  // NOLINT(concurrency-mt-unsafe)
  const std::filesystem::path folder =
      chosen != nullptr && *chosen != '\0' ? chosen : "/usr/share/zoneinfo";
  std::vector<std::string> names;
  try {
    for (const auto& entry : std::filesystem::recursive_directory_iterator{folder}) {
      std::string name = entry.path().lexically_relative(folder);
      // The others are tables, copies, and zones that count leap seconds.
      if (name.front() >= 'A' && name.front() <= 'Z' && entry.is_regular_file())
        names.push_back(std::move(name));
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw UsageError{fmt::format("cannot read the time zones, which tzdata has, from '{}': {}",
                                 folder.string(), error.code().message())};
  }
  return names;
}

absl::TimeZone findZone(const std::string& name) {
  static const std::vector<std::string> names = listZones();
  for (const std::string& each : names) {
    if (absl::TimeZone zone; equalsIgnoreCase(each, name) && absl::LoadTimeZone(each, &zone))
      return zone;
  }
  const std::string meant = nearest(name, names);
  throw UsageError{fmt::format("there is no time zone {}{}", quoteForMessage(name),
                               isNearMiss(name, meant) ? fmt::format("; did you mean '{}'?", meant)
                                                       : ". Give a name such as Europe/Berlin")};
}

}  // namespace

TimeZone::TimeZone(const std::string& name) : zone_{findZone(name)} {}

ParsedTime TimeZone::toUtc(const SpeltTime& local) const {
  const absl::TimeZone::TimeInfo info = zone_.At(absl::CivilSecond{} + local.seconds);
  // A day whose midnight is skipped starts when the clocks are changed.
  if (info.kind == absl::TimeZone::TimeInfo::SKIPPED && local.hasClock)
    throw DecodeError{"does not exist in {}, whose clocks skip that time", zone_.name()};
  ParsedTime parsed{(Int128{absl::ToUnixSeconds(info.pre)} * nanosecondsInSecond) +
                    local.nanoseconds};
  if (info.kind == absl::TimeZone::TimeInfo::REPEATED && local.hasClock)
    parsed.repeatsAfter = absl::ToInt64Nanoseconds(info.post - info.pre);
  return parsed;
}

std::int64_t TimeZone::offsetAt(std::int64_t seconds) const {
  return zone_.At(absl::FromUnixSeconds(seconds)).offset;
}

}  // namespace osprey::detail
