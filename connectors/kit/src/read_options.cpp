#include <osprey/detail/core/settings.hpp>
#include <osprey/detail/kit/read_options.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/dsl/parts.hpp>

#include "formats/csv_cells.hpp"

namespace osprey::detail {
namespace {

template <class T>
void readOption(const Setting& setting, T& value) {
  readValue(setting, value);
}

void readOption(const Setting& setting, char& letter) {
  const std::string text = setting.text();
  const bool tab = text == "\\t" || equalsIgnoreCase(text, "tab");
  if (text.size() != 1 && !tab) setting.refuse("one character, or tab");
  letter = tab ? '\t' : text[0];
}

void readOption(const Setting& setting, DateOrder& order) {
  const bool dayFirst = sameName(setting.text(), "DayFirst");
  if (!dayFirst && !sameName(setting.text(), "MonthFirst"))
    setting.refuse("DayFirst or MonthFirst");
  order = dayFirst ? DateOrder::DayFirst : DateOrder::MonthFirst;
}

void addConfigured(ReadOptions& options, const Setting& section) {
  std::vector<std::string> known;
  const auto fill = [&]<class T>(const char* name, std::optional<T>& option) {
    known.emplace_back(name);
    if (!section.child(name).given()) return;
    T value{};
    readOption(section.child(name), value);
    if (!option) option = std::move(value);
  };
  fill("skipBadRecords", options.skipsBadRecords);
  fill("allowGaps", options.allowsGaps);
  fill("encoding", options.encoding);
  fill("separator", options.separator);
  fill("headerLine", options.headerLine);
  fill("decimalMark", options.decimalMark);
  fill("dateOrder", options.dateOrder);
  fill("timeFormat", options.timeFormat);
  fill("timeZone", options.timeZone);
  fill("epochUnit", options.epochUnit);
  fill("durationUnit", options.durationUnit);
  section.expectOnly(known);
}

}  // namespace

ReadOptions optionsForFormat(Format format) {
  ReadOptions options;
  options.format = format;
  return options;
}

void resolveReadOptions(ReadOptions& options, const Config& config) {
  if (const Setting section = ConfigAccess::at(config, sourcesSection); section.given()) {
    addConfigured(options, section);
  }
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw UsageError{rule};
  };
  constexpr std::size_t maxBytes = std::size_t{1} << 31U;
  require(options.maxRecordBytes >= 1 && options.maxRecordBytes <= maxBytes,
          "maxRecordBytes must be from 1 to 2 GB");
  require(options.maxDepth >= 1 && options.maxDepth <= 1024, "maxDepth must be from 1 to 1024");
  options.check();
  require(options.headerLine != 0, "headerLine counts from 1");
  if (options.separator) checkSeparator(*options.separator);
}

std::string_view renamedMember(std::string_view name, const ReadOptions& options) {
  for (const auto& [written, field] : options.renames) {
    if (sameName(written, name)) return field;
  }
  return name;
}

bool staysText(std::string_view field, const ReadOptions& options) {
  return std::ranges::any_of(options.textFields,
                             [&](const std::string& name) { return sameName(name, field); });
}

void configureDecoding(ReadOptions& options, Configurer& configurer) {
  resolveReadOptions(options, configurer.config());
  if (options.skipsBadRecords.value_or(false)) configurer.skipBadRecords();
}

}  // namespace osprey::detail
