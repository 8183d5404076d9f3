#include "flaw.hpp"

#include <osprey/runtime/settings.hpp>

#include "values/text.hpp"

namespace osprey::detail {

void Flaw::within(std::string_view part) { column = joined(part, column); }

std::string Flaw::describe() const {
  return fmt::format("{}{}{}", column.empty() ? "" : "column " + shown(column) + ": ",
                     value ? shown(*value) + ' ' : "", what());
}

void reject(Intake& intake, const Place& place, std::string_view text, const Flaw& flaw) {
  intake.reject({.source = std::string{place.source},
                 .line = place.number,
                 .column = flaw.column,
                 .value = flaw.value.value_or(""),
                 .text = std::string{text},
                 .message = fmt::format("{}, {} {}{} {}", place.source, place.unit, place.number,
                                        flaw.column.empty() ? ':' : ',', flaw.describe())});
}

std::string orKey(std::string_view setting) {
  return fmt::format(" (or -D {}.{})", sourcesSection, setting);
}

Flaw tooLong(std::size_t limit) {
  return Flaw{"the record is longer than {} bytes, the limit that maxRecordBytes sets", limit};
}

}  // namespace osprey::detail
