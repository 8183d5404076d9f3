#include "measures.hpp"

#include <fmt/format.h>

namespace osprey::detail::builtin {
namespace {

using Function = Measure::Function;

std::int64_t checkedSum(std::int64_t one, std::int64_t other) {
  if (__builtin_add_overflow(one, other, &one)) throw Error{"a sum does not fit in 64 bits"};
  return one;
}

/// Nothing if the two cannot be added. A whole number stays one until it meets a fraction.
std::optional<FieldValue> sumOf(const FieldValue& total, const FieldValue& value, bool whole) {
  if (const auto* span = std::get_if<Duration>(&value)) {
    if (isNull(total)) return value;
    const auto* before = std::get_if<Duration>(&total);
    if (before == nullptr) return std::nullopt;
    return Duration{checkedSum(before->count(), span->count())};
  }
  const FieldValue& before = isNull(total) ? FieldValue{std::int64_t{0}} : total;
  const auto* left = std::get_if<std::int64_t>(&before);
  const auto* right = std::get_if<std::int64_t>(&value);
  if (whole && left != nullptr && right != nullptr) return checkedSum(*left, *right);
  const std::optional<double> one = numberIn(before);
  const std::optional<double> other = numberIn(value);
  if (one && other) return *one + *other;
  return std::nullopt;
}

bool isNan(const FieldValue& value) { return std::isnan(numberIn(value).value_or(0)); }

[[noreturn]] void refuseValue(const Measure& measure, const FieldValue& value, const char* why) {
  throw Error{fmt::format("for {}, the field '{}' holds {}, which cannot be {}", measure.name,
                          measure.field.name(), describeValue(value), why)};
}

void fold(const Measure& measure, Running& into, const FieldValue& value, Timestamp time) {
  const Function function = measure.function;
  if (function == Function::Sum || function == Function::Mean) {
    std::optional<FieldValue> sum = sumOf(into.value, value, function == Function::Sum);
    if (!sum) refuseValue(measure, value, "added to the others");
    into.value = std::move(*sum);
    return;
  }
  bool wins = isNull(into.value);
  if (function == Function::First) {
    wins |= time < into.time;
  } else if (function == Function::Last) {
    wins |= time >= into.time;
  } else if (!wins) {
    std::partial_ordering order = orderOf(value, into.value);
    if (isNan(value) || isNan(into.value))
      order = static_cast<int>(isNan(value)) <=> static_cast<int>(isNan(into.value));  // it is last
    if (order == std::partial_ordering::unordered)
      refuseValue(measure, value, "compared with the others");
    wins = function == Function::Min ? std::is_lt(order) : std::is_gt(order);
  }
  if (wins) into = {value, into.count, time};
}

FieldValue resultOf(Function function, const Running& running) {
  if (function == Function::Count) return toField(running.count);
  if (function == Function::CountDistinct) return toField(running.seen.size());
  if (function != Function::Mean || isNull(running.value)) return running.value;
  if (const auto* span = std::get_if<Duration>(&running.value))
    return *span / static_cast<std::int64_t>(running.count);
  return std::get<double>(running.value) / static_cast<double>(running.count);
}

}  // namespace

void Measures::add(Accumulator& all, const Record& record, Timestamp time) {
  for (std::size_t place = 0; Measure & measure : measures_) {
    Running& running = all[place++];
    if (measure.function != Function::Count) {
      const FieldValue& value = measure.field(record);
      if (isNull(value)) continue;
      measure.function == Function::CountDistinct ? void(running.seen.insert(canonicalBytes(value)))
                                                  : fold(measure, running, value, time);
    }
    ++running.count;
  }
}

void Measures::merge(Accumulator& all, const Accumulator& others) const {
  for (std::size_t place = 0; place < measures_.size(); ++place) {
    const Running& other = others[place];
    if (!isNull(other.value)) fold(measures_[place], all[place], other.value, other.time);
    all[place].count += other.count;
    all[place].seen.insert(other.seen.begin(), other.seen.end());
  }
}

Record Measures::result(const Accumulator& all) const {
  Record record;
  for (std::size_t place = 0; const Measure& measure : measures_)
    fieldsOf(record).emplace_back(measure.name, resultOf(measure.function, all[place++]));
  return record;
}

}  // namespace osprey::detail::builtin
