#include <fmt/format.h>

#include <map>
#include <mutex>
#include <osprey/config/error.hpp>
#include <osprey/core/bytes.hpp>
#include <osprey/detail/core/settings.hpp>
#include <osprey/detail/values/value_format.hpp>

#include "time_spelling.hpp"
#include "time_zone.hpp"

namespace osprey::detail {
namespace {

/// Each option is one or two sizes, which are 0 if it is not set. The rest is the declared type.
std::string bytesOfFormat(const ValueFormat& format) {
  std::string bytes;
  Writer writer{bytes};
  writer.writeSize(format.decimalMark.value_or(0));
  writer.writeSize(format.defaultDecimalMark);
  writer.writeSize(format.dateOrder ? 1 + static_cast<int>(*format.dateOrder) : 0);
  for (const auto& unit : {format.epochUnit, format.durationUnit})
    writer.writeSize(unit.value_or(Duration{}).count());
  for (const auto& text : {format.timeFormat, format.timeZone}) {
    writer.writeSize(text.value_or("").size());
    writer.writeBytes(text.value_or(""));
  }
  writer.writeBytes(format.declaredType.value_or(""));
  return bytes;
}

ValueFormat formatOfBytes(std::string_view bytes) {
  Reader reader{bytes};
  ValueFormat format;
  if (const std::uint64_t mark = reader.readSize()) format.decimalMark = static_cast<char>(mark);
  format.defaultDecimalMark = reader.readSize() == ',' ? ',' : '.';
  if (const std::size_t order = readChoice(reader, 3))
    format.dateOrder = static_cast<DateOrder>(order - 1);
  for (auto* unit : {&format.epochUnit, &format.durationUnit}) {
    if (const std::uint64_t count = reader.readSize()) unit->emplace(count);
  }
  for (auto* text : {&format.timeFormat, &format.timeZone}) {
    if (const std::uint64_t size = reader.readSize()) text->emplace(reader.readBytes(size));
  }
  if (reader.remaining() > 0) format.declaredType = reader.readBytes(reader.remaining());
  return format;
}

/// Formats are never removed, and an entry is written before its id is given out. So reading an
/// entry needs no lock.
class FormatTable {
 public:
  using Entry = std::pair<const std::string, std::pair<FormatId, ValueFormat>>;

  FormatTable() { add({}); }

  FormatId add(const ValueFormat& format) {
    std::string bytes = bytesOfFormat(format);
    const std::scoped_lock lock{mutex_};
    if (!byBytes_.contains(bytes) && byBytes_.size() == byId_.size())
      throw Error{fmt::format("values are written in more than {} formats", byId_.size())};
    const auto next = static_cast<FormatId>(byBytes_.size());
    const auto [entry, isNew] = byBytes_.try_emplace(std::move(bytes), next, format);
    if (isNew) byId_[next] = &*entry;
    return entry->second.first;
  }

  const Entry& operator[](FormatId id) const { return *byId_[id]; }

 private:
  std::mutex mutex_;
  std::map<std::string, std::pair<FormatId, ValueFormat>> byBytes_;
  std::array<const Entry*, 4096> byId_{};
};

FormatTable& formatTable() {
  static auto* const table = new FormatTable;  // never destroyed, as a static `Record` may need it
  return *table;
}

}  // namespace

void ValueFormat::override(const ValueFormat& other) {
  const auto take = [&](auto... options) {
    ((other.*options ? void(this->*options = other.*options) : void()), ...);
  };
  take(&ValueFormat::decimalMark, &ValueFormat::dateOrder, &ValueFormat::timeFormat,
       &ValueFormat::timeZone, &ValueFormat::epochUnit, &ValueFormat::durationUnit);
}

void ValueFormat::check() const {
  if (decimalMark.value_or('.') != '.' && decimalMark != ',')
    throw UsageError{"decimalMark must be '.' or ','"};
  if (epochUnit.value_or(Duration{1}) <= Duration{})
    throw UsageError{"epochUnit must be above zero"};
  if (durationUnit.value_or(Duration{1}) <= Duration{})
    throw UsageError{"durationUnit must be above zero"};
  if (timeFormat) static_cast<void>(TimeFormat{*timeFormat});
  if (timeZone) static_cast<void>(TimeZone{*timeZone});
}

FormatId idOfFormat(const ValueFormat& format) { return formatTable().add(format); }
const ValueFormat& formatWithId(FormatId id) { return formatTable()[id].second.second; }
std::string_view encodedFormat(FormatId id) { return formatTable()[id].first; }

FormatId decodeFormat(std::string_view bytes) {
  thread_local std::array<FormatId, 4> recent{};
  for (const FormatId id : recent) {
    if (encodedFormat(id) == bytes) return id;
  }
  const ValueFormat format = formatOfBytes(bytes);
  format.check();
  std::ranges::rotate(recent, recent.end() - 1);
  return recent.front() = idOfFormat(format);
}

std::string configKeyHint(std::string_view setting) {
  return fmt::format(" (or -D {}.{})", sourcesSection, setting);
}

}  // namespace osprey::detail
