#include "measure_sketches.hpp"

#include <fmt/format.h>

#include <cmath>
#include <osprey/detail/kit/formats/json.hpp>

#include "field_key.hpp"

namespace osprey::detail::builtin {
namespace {

auto topFor(const Measure& measure) {
  return bindTo<RankedRecord>(osprey::topK(measure.limit, &RankedRecord::rank));
}

long double numberIn(const Meaning& meaning) {
  return meaning.kind == Meaning::Kind::Real ? meaning.real
                                             : static_cast<long double>(meaning.integer);
}

Value statisticOf(double number, bool isDuration) {
  if (std::isnan(number)) return {};
  return isDuration ? Value::ofInteger(Value::Kind::Duration, std::llround(number))
                    : Value::ofReal(number);
}

template <class T>
Value nestedValueOf(const T& content, std::string& scratch) {
  scratch.clear();
  appendJson(scratch, schemaOf<T>(), &content);
  return Value::ofText(Value::Kind::Nested, scratch);
}

/// Gives an object such as `{"p50":3,"p99_9":8}`.
Value quantilesOf(const Measure& measure, const QuantileSketch& sketch, bool ofDurations,
                  std::string& scratch) {
  Record named;
  for (std::size_t index = 0; const double quantile : sketch.at(measure.fractions)) {
    std::string name = fmt::format("p{:.10g}", 100 * measure.fractions[index++]);
    std::ranges::replace(name, '.', '_');
    RecordAccess::put(named, name, statisticOf(quantile, ofDurations));
  }
  return nestedValueOf(named, scratch);
}

}  // namespace

Sketch emptySketchFor(const Measure& measure) {
  if (measure.function == Measure::Function::Stddev) return Moments{};
  if (measure.function == Measure::Function::Quantiles) return QuantileSketch{};
  return measure.function == Measure::Function::Top ? Sketch{TopRecords{}} : HyperLogLog{};
}

void addToSketch(const Measure& measure, Sketch& sketch, const Record& record, const Value& value,
                 const Meaning& meaning) {
  if (auto* const moments = std::get_if<Moments>(&sketch)) {
    moments->addTimes(static_cast<double>(numberIn(meaning)), 1);
  } else if (auto* const quantiles = std::get_if<QuantileSketch>(&sketch)) {
    quantiles->addTimes(static_cast<double>(numberIn(meaning)), 1);
  } else if (auto* const distinct = std::get_if<HyperLogLog>(&sketch)) {
    std::string key;
    std::string scratch;
    appendKeyValue(key, value, scratch);
    distinct->add(StableHash<std::string>{}(key));
  } else {
    const bool isText = meaning.kind == Meaning::Kind::Text;
    topFor(measure).add(
        std::get<TopRecords>(sketch).records,
        {{isText ? -HUGE_VALL : numberIn(meaning), isText ? plainText(value) : ""}, record});
  }
}

void mergeSketches(const Measure& measure, Sketch& sketch, const Sketch& other) {
  std::visit(
      [&]<class Kind>(Kind& own) {
        if constexpr (std::same_as<Kind, TopRecords>) {
          topFor(measure).merge(own.records, std::get<Kind>(other).records);
        } else {
          own.merge(std::get<Kind>(other));
        }
      },
      sketch);
}

Value resultOfSketch(const Measure& measure, const Sketch& sketch, bool ofDurations,
                     std::string& scratch) {
  if (const auto* const moments = std::get_if<Moments>(&sketch))
    return statisticOf(moments->standardDeviation(), ofDurations);
  if (const auto* const quantiles = std::get_if<QuantileSketch>(&sketch))
    return quantilesOf(measure, *quantiles, ofDurations, scratch);
  if (const auto* const distinct = std::get_if<HyperLogLog>(&sketch))
    return Value::ofInteger(Value::Kind::Integer, static_cast<std::int64_t>(distinct->estimate()));
  std::vector<Record> records;
  for (const RankedRecord& each : std::get<TopRecords>(sketch).records)
    records.push_back(each.record);
  return nestedValueOf(records, scratch);
}

}  // namespace osprey::detail::builtin
