// The measures that keep more than a value: `stddev`, `quantiles`, `approxDistinct` and `top`.
#pragma once

#include "measure.hpp"

namespace osprey::detail::builtin {

struct RankedRecord {
  /// A `long double` holds any integer, time or duration of a field exactly. Text ranks by
  /// `second`.
  std::pair<long double, std::string> rank;
  Record record;
};

struct TopRecords {
  std::vector<RankedRecord> records;
};

using Sketch = std::variant<Moments, QuantileSketch, HyperLogLog, TopRecords, ExactSum>;

Sketch emptySketchFor(const Measure& measure);
/// `value` is the record's field, and is not null.
void addToSketch(const Measure& measure, Sketch& sketch, const Record& record, const Value& value,
                 const Meaning& meaning);
void mergeSketches(const Measure& measure, Sketch& sketch, const Sketch& other);
/// The result may point into `scratch`.
Value resultOfSketch(const Measure& measure, const Sketch& sketch, bool ofDurations,
                     std::string& scratch);

}  // namespace osprey::detail::builtin
