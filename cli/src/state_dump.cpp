#include "state_dump.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <osprey/detail/dsl/fields/record_builder.hpp>
#include <osprey/detail/dsl/fields/value_text.hpp>
#include <osprey/detail/dsl/records/calendar.hpp>
#include <osprey/detail/dsl/records/form.hpp>
#include <osprey/detail/kit/formats/json.hpp>

#include "checkpoint/dump.hpp"
#include "formatting.hpp"
#include "plugins/saved_measures.hpp"

namespace osprey::cli {
namespace {

using namespace detail;

void appendRecord(std::string& json, const Record& record) {
  appendJson(json, schemaOf<Record>(), &record);
}

void appendFields(std::string& json, const std::vector<std::string>& names,
                  std::span<const Value> values) {
  const auto shared = std::make_shared<FieldNames>();
  for (const std::string& name : names) shared->add(name);
  Record record;
  RecordBuilder::buildAlone(record, shared, values);
  appendRecord(json, record);
}

void printWrittenValue(Reader& reader, std::string& json) {
  const FieldValue owned = reader.read<WrittenValue>();
  appendJsonValue(json, viewOf(owned));
}

template <class... Fields>
void addCalendarFields(TypePrinters& printers) {
  ((printers[wordOf(formOf<Fields>())] =
        [](Reader& reader, std::string& json) {
          json += fmt::to_string(numberOf(reader.read<Fields>()));
        }),
   ...);
}

/// For the types of Osprey and of the standard library that have a `Codec`, and for the accumulator
/// of YAML's `aggregate`.
TypePrinters printersFor(const OperatorState& saved) {
  using namespace std::chrono;
  TypePrinters printers;
  addCalendarFields<year, month, day, weekday>(printers);
  printers[wordOf(formOf<year_month>())] = [](Reader& reader, std::string& json) {
    const auto date = reader.read<year_month>();
    json += fmt::format(R"("{:04}-{:02}")", numberOf(date.year()), numberOf(date.month()));
  };
  printers[wordOf(formOf<year_month_day>())] = [](Reader& reader, std::string& json) {
    const auto date = reader.read<year_month_day>();
    json += fmt::format(R"("{:04}-{:02}-{:02}")", numberOf(date.year()), numberOf(date.month()),
                        numberOf(date.day()));
  };
  printers[wordOf(formOf<Record>())] = [](Reader& reader, std::string& json) {
    appendRecord(json, reader.read<Record>());
  };
  printers[wordOf(formOf<WrittenValue>())] = printWrittenValue;
  if (const auto measures = builtin::savedMeasuresOf(saved.settings)) {
    printers[measures->type] = [read = measures->read](Reader& reader, std::string& json) {
      appendRecord(json, read(reader));
    };
  }
  return printers;
}

/// The key of a built-in plugin has the values of the fields that its settings name, as in
/// `by [shop, day]`.
bool printFieldKey(const OperatorState& saved, std::string_view key, std::string& json) {
  constexpr std::string_view start = "by [";
  const std::size_t at = saved.settings.find(start);
  if (at == std::string::npos) return false;
  const std::size_t first = at + start.size();
  std::vector<std::string> names;
  boost::iter_split(names, saved.settings.substr(first, saved.settings.find(']', first) - first),
                    boost::first_finder(", "));
  std::vector<Value> values;
  for (Reader reader{key}; reader.remaining() > 0;) values.push_back(decodeValue(reader));
  if (names.size() != values.size()) {
    names.clear();
    while (names.size() < values.size()) names.push_back(fmt::to_string(names.size() + 1));
  }
  appendFields(json, names, values);
  return true;
}

}  // namespace

void printState(const std::string& path, const std::string& name) {
  dumpState(path, name, {printersFor, printFieldKey, [](std::string_view lines) {
                           print(std::string{lines});
                         }});
}

}  // namespace osprey::cli
