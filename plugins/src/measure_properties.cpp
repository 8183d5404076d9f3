#include "measure_properties.hpp"

#include <fmt/format.h>

#include <set>

#include "field_key.hpp"

namespace osprey::detail::builtin {

std::vector<Measure> MeasureProperties::allMeasures(Names taken) const {
  using enum Measure::Function;
  if (std::set(by.begin(), by.end()).size() < by.size()) throw UsageError{"by has a field twice"};
  taken.insert(taken.end(), by.begin(), by.end());
  std::vector<Measure> all;
  const auto add = [&](Measure::Function function, const NameMap& fields) {
    for (const auto& [name, field] : fields) {
      if (std::ranges::count(taken, name) > 0)
        throw UsageError{fmt::format("its records would have two fields '{}'", name)};
      taken.push_back(name);
      all.push_back({function, name, field, quantilesAt, topCount});
    }
  };
  add(Count, count ? NameMap{{*count, ""}} : NameMap{});
  add(Sum, sum);
  add(Mean, mean);
  add(Min, min);
  add(Max, max);
  add(First, first);
  add(Last, last);
  add(CountDistinct, countDistinct);
  add(Stddev, stddev);
  add(Quantiles, quantiles);
  add(ApproxDistinct, approxDistinct);
  add(Top, top);
  if (all.empty()) throw UsageError{"it measures nothing: give count, sum or the like"};
  for (const std::string& field : by) all.push_back({KeySpelling, field, field});
  return all;
}

std::string MeasureProperties::describeState(const std::vector<Measure>& all) const {
  std::string text = describeKey(by);
  for (const Measure& measure : std::span{all}.first(all.size() - by.size())) {
    text += fmt::format(
        ", {}({}{})", functionWords.at(static_cast<std::size_t>(measure.function)),
        measure.function == Measure::Function::Top ? fmt::format("{} by ", topCount) : "",
        measure.field);
  }
  return text;
}

std::optional<FieldUse> MeasureProperties::fieldsUsedBy(const std::vector<Measure>& all) const {
  if (!top.empty()) return std::nullopt;
  FieldUse use{.passesOn = false};
  for (const Measure& measure : all) {
    if (measure.function != Measure::Function::Count) use.reads.push_back(measure.field);
  }
  return use;
}

Records MeasureProperties::withoutBadRecords(const PluginContext& env, const Records& records,
                                             const Measures& measures,
                                             const ReadOptions& options) const {
  *measures.toleratesText = options.skipsBadRecords.value_or(false);
  Records checked =
      checkRecords(env, records, by, options,
                   [own = measures](const Record& record) mutable { own.check(record); });
  env.offer("badRecords", [port = Access::port(checked), tolerates = measures.toleratesText] {
    *tolerates = true;
    return badRecordsAsRecords(port);
  });
  return checked;
}

std::span<const Value> MeasureProperties::splitResults(std::string_view key, const Record& results,
                                                       std::vector<Value>& values) const {
  const std::span<const Value> all = valuesOf(results);
  readKeyValues(key, values);
  // A spelling is null if the key itself has it.
  for (std::size_t index = 0; const Value& spelt : all.last(by.size())) {
    if (!spelt.isNull()) values[index] = spelt;
    ++index;
  }
  return all.first(all.size() - by.size());
}

}  // namespace osprey::detail::builtin
