#include "measures.hpp"

#include <fmt/format.h>

#include "field_key.hpp"

namespace osprey::detail::builtin {
namespace {

using Function = Measure::Function;
using DistinctCount = CountDistinct<std::string, std::identity>;

constexpr std::uint8_t currentVersion = 1;

[[noreturn]] void refuseMixture(const Measure& measure, std::string_view what) {
  throw Error{fmt::format("for {}, the field '{}' holds {}", measure.name, measure.field, what)};
}

/// Adds a number, a duration or another sum. An `Int128` has room for any sum that fits in the end.
void addToSum(const Measure& measure, Meaning& sum, const Meaning& value) {
  if (sum.kind != value.kind) {
    if (sum.kind != Meaning::Kind::Null && !sum.isComparableWith(value))
      refuseMixture(measure, "both numbers and durations, which cannot be added");
    if (sum.kind != Meaning::Kind::Real) sum.kind = value.kind;
  }
  if (__builtin_add_overflow(sum.integer, value.integer, &sum.integer)) refuseSum(64);
  sum.real += value.real;
}

/// Of two spellings of one value, the lesser text is kept, so that their order does not matter.
bool isBetterSpelling(const Value& value, const FieldValue& held) {
  const Value other = viewOf(held);
  if (other.isNull()) return true;
  return value.hasText() && (!other.hasText() || std::pair{value.text(), value.kind} <
                                                     std::pair{other.text(), other.kind});
}

/// Whether the key's canonical value would be written in another way than this.
bool differsFromKey(const Value& value) {
  if (!value.hasText() || value.isNull()) return value.kind == Value::Kind::Real;
  if (!mayBeTypedKey(value.text())) return value.kind == Value::Kind::Nested;
  const bool isBare = value.kind == Value::Kind::Cell || value.kind == Value::Kind::Number;
  return !isBare || value.text().front() == '0' || !ShortDecimal{value.text(), '.'}.isWhole();
}

template <bool Largest>
bool outranks(const Meaning& meaning, const Meaning& held) {
  if (meaning.kind == held.kind && held.kind == Meaning::Kind::Real)
    return isMoreExtreme<Largest>(meaning.real, held.real);
  const std::partial_ordering order = meaning.compare(held);
  if (order == std::partial_ordering::unordered)  // one is NaN
    return isMoreExtreme<Largest>(meaning.real, held.real);
  return Largest ? std::is_gt(order) : std::is_lt(order);
}

/// The fast path of `Min` and `Max`. Most values do not replace the one that is held.
bool plainlyLoses(Function function, const Meaning& value, const Meaning& held) {
  const Meaning& lower = function == Function::Max ? value : held;
  const Meaning& higher = function == Function::Max ? held : value;
  return value.kind == held.kind && (lower.real < higher.real || lower.integer < higher.integer);
}

Meaning totalOf(const Running& running) {
  if (running.sketch.empty() || running.meaning.kind != Meaning::Kind::Real) return running.meaning;
  ExactSum exact = std::get<ExactSum>(running.sketch.front());
  exact.add(static_cast<double>(running.meaning.integer));
  return {.real = exact.get(), .kind = Meaning::Kind::Real};
}

Value sumOf(const Meaning& sum) {
  if (sum.kind == Meaning::Kind::Real)
    return Value::ofReal(static_cast<double>(sum.integer) + sum.real);
  try {
    return sum.toValue();
  } catch (const DecodeError&) {
    refuseSum(64);
  }
}

Value meanOf(const Meaning& sum, std::uint64_t count) {
  if (sum.kind == Meaning::Kind::Null) return {};
  // A field holds whole nanoseconds, and `Mean` would round a large sum to a `double`.
  if (sum.kind == Meaning::Kind::Duration)
    return sumOf({.integer = sum.integer / count, .kind = sum.kind});
  return Value::ofReal(
      Mean<double, std::identity>::result({static_cast<double>(sum.integer) + sum.real, count}));
}

/// A number that has been chosen keeps its digits, but gets the decimal mark of the output. One
/// that is spelt in a rarer way, such as `07` or `1,250.50`, is written plainly.
Value chosenValue(const Running& running, std::string& scratch) {
  Value value = viewOf(running.value);
  const bool isNumber = running.meaning.isNumber() && value.isAsWritten();
  if (isNumber && value.kind != Value::Kind::Number) value.kind = Value::Kind::Cell;
  value = numberIfCellIsOne(value, scratch);
  const bool fits = running.meaning.integer == static_cast<std::int64_t>(running.meaning.integer);
  return isNumber && fits && value.kind != Value::Kind::Number ? running.meaning.toValue() : value;
}

Value valueOfCount(std::uint64_t count) {
  return Value::ofInteger(Value::Kind::Integer, static_cast<std::int64_t>(count));
}

void addByTime(const Measure& measure, Running& into, const Value& value, Timestamp time) {
  const bool replaces = measure.function == Function::Last ? replacesByTime<true>(time, into.time)
                                                           : replacesByTime<false>(time, into.time);
  if (!replaces && into.value.index() != 0) return;
  assignValue(into.value, value);
  into.time = time;
}

}  // namespace

Measures::Measures(const std::string& operatorName, std::vector<Measure> measures,
                   const ValueFormat& defaults)
    : measures_{std::move(measures)},
      ownMeasures_{measures_.size() -
                   std::ranges::count(measures_, Function::KeySpelling, &Measure::function)} {
  for (const Measure& measure : measures_) {
    names_->add(measure.name);
    const std::size_t index = inputOf_.size();
    const auto isSame = [&](const Input& input) { return input.find.name() == measure.field; };
    inputOf_.push_back(std::ranges::find_if(inputs_, isSame) - inputs_.begin());
    if (measure.function == Function::Count) continue;
    if (inputOf_.back() == inputs_.size())
      inputs_.push_back({{operatorName, measure.field}, ValueReader{{}, defaults}});
    Input& input = inputs_[inputOf_.back()];
    if (measure.readsNumbers()) input.addedBy = input.addedBy.value_or(index);
    if (measure.function == Function::Min || measure.function == Function::Max ||
        measure.function == Function::Top)
      input.comparedBy = input.comparedBy.value_or(index);
  }
}

DecodeError Measures::faultOf(const Input& input, std::string_view cause) const {
  const Measure& measure = measures_[input.addedBy.value_or(input.comparedBy.value_or(0))];
  DecodeError error{"cannot be {} for {}, because it {}", input.addedBy ? "added" : "compared",
                    measure.name, cause};
  error.column = measure.field;
  error.value = plainText(*input.value);
  return error;
}

void Measures::readInputs(const Record& record) {
  for (Input& input : inputs_) {
    input.value = &input.find(record);
    if ((!input.addedBy && !input.comparedBy) ||
        input.reader.readIfShortNumber(*input.value, input.meaning))
      continue;
    const auto canBeAdded = [&] {
      return input.meaning.isNumber() || input.meaning.kind == Meaning::Kind::Null ||
             input.meaning.kind == Meaning::Kind::Duration;
    };
    try {
      input.meaning = input.reader.read(*input.value);
      if (!input.addedBy || canBeAdded()) continue;
      input.meaning = input.reader.readAs(*input.value, Meaning::Kind::Real);
    } catch (const DecodeError& error) {
      throw faultOf(input, error.what());
    }
    if (!canBeAdded()) throw faultOf(input, "is not a number");
  }
}

Measures::Accumulator Measures::create() const {
  Accumulator all(ownMeasures_);
  for (std::size_t index = 0; Running & running : all) {
    running.version = currentVersion;
    const Measure& measure = measures_[index++];
    if (measure.hasSketch()) running.sketch.push_back(emptySketchFor(measure));
    if (measure.isExact) running.sketch.emplace_back(ExactSum{});
  }
  return all;
}

void Measures::add(Accumulator& all, const Record& record, Timestamp time) {
  if (all.front().version != currentVersion) [[unlikely]]
    upgrade(all);
  try {
    readInputs(record);
  } catch (const DecodeError& error) {
    throw Error{badRecordOf({}, record, error).message};
  }
  for (std::size_t index = 0; index < ownMeasures_; ++index) {
    const Measure& measure = measures_[index];
    Running& running = all[index];
    if (measure.function == Function::Count) {
      Count::add(running.count, record);
      continue;
    }
    const Input& input = inputs_[inputOf_[index]];
    const Value& value = *input.value;
    if (value.isNull()) continue;
    if (measure.function == Function::CountDistinct) {
      key_.clear();
      appendKeyValue(key_, value, scratch_);
      running.seen.insert(key_);
    } else if (measure.function == Function::First || measure.function == Function::Last) {
      addByTime(measure, running, value, time);
    } else if (input.meaning.kind == Meaning::Kind::Null &&
               measure.function != Function::ApproxDistinct) {
      continue;
    } else if (measure.function == Function::Min || measure.function == Function::Max) {
      if (!plainlyLoses(measure.function, input.meaning, running.meaning))
        addExtreme(measure, running, value, input.meaning);
    } else if (measure.hasSketch()) {
      if (measure.readsNumbers())
        addToSum(measure, running.meaning, input.meaning);  // for its kind
      addToSketch(measure, running.sketch.front(), record, value, input.meaning);
    } else {
      addToSum(measure, running.meaning, input.meaning);
      if (measure.isExact) std::get<ExactSum>(running.sketch.front()).add(input.meaning.real);
    }
    Count::add(running.count, record);
  }
  if (ownMeasures_ < measures_.size()) addSpellings(all);
}

void Measures::addSpellings(Accumulator& all) const {
  for (std::size_t index = ownMeasures_; index < measures_.size(); ++index) {
    const Value& value = *inputs_[inputOf_[index]].value;
    if (!differsFromKey(value)) continue;
    all.resize(measures_.size());
    if (isBetterSpelling(value, all[index].value)) assignValue(all[index].value, value);
  }
}

void Measures::addExtreme(const Measure& measure, Running& into, const Value& value,
                          const Meaning& meaning) const {
  constexpr Meaning::Kind text = Meaning::Kind::Text;
  const bool largest = measure.function == Function::Max;
  const Meaning& held = into.meaning;
  bool replaces = true;
  if (meaning.kind == text && held.kind == text) {
    std::string one;
    std::string other;
    const auto order = plainText(value, one) <=> plainText(viewOf(into.value), other);
    replaces = largest ? std::is_gt(order) : std::is_lt(order);
  } else if (meaning.isComparableWith(held)) {
    replaces = (largest ? outranks<true>(meaning, held) : outranks<false>(meaning, held)) ||
               (std::is_eq(meaning.compare(held)) && isBetterSpelling(value, into.value));
  } else if (held.kind != Meaning::Kind::Null) {
    if (!*toleratesText || (meaning.kind != text && held.kind != text)) {
      refuseMixture(measure, fmt::format("{}, which cannot be compared with {}. To compare both as "
                                         "text, list the field in its source's asText",
                                         describeValue(value), describeValue(viewOf(into.value))));
    }
    replaces = held.kind == text;
  }
  if (!replaces) return;
  assignValue(into.value, value);
  into.meaning.integer = meaning.integer;
  into.meaning.real = meaning.real;
  into.meaning.kind = meaning.kind;
}

void Measures::merge(Accumulator& all, Accumulator&& others) const {  // NOLINT(*-not-moved)
  upgrade(all);
  upgrade(others);
  all.resize(std::max(all.size(), others.size()));
  for (std::size_t index = 0; index < others.size(); ++index) {
    const Measure& measure = measures_[index];
    const Running& other = others[index];
    Running& into = all[index];
    const Value value = viewOf(other.value);
    if (!into.sketch.empty()) mergeSketches(measure, into.sketch.front(), other.sketch.front());
    if (measure.readsNumbers()) {
      if (other.meaning.kind != Meaning::Kind::Null) addToSum(measure, into.meaning, other.meaning);
    } else if (value.isNull()) {
      DistinctCount::merge(into.seen, other.seen);
    } else if (measure.function == Function::Min || measure.function == Function::Max) {
      addExtreme(measure, into, value, other.meaning);
    } else if (measure.function != Function::KeySpelling) {
      addByTime(measure, into, value, other.time);
    } else if (isBetterSpelling(value, into.value)) {
      into.value = other.value;
    }
    Count::merge(into.count, other.count);
  }
}

Record Measures::result(const Accumulator& all) const {
  if (all.front().version != currentVersion) {
    Accumulator current = all;
    upgrade(current);
    return result(current);
  }
  thread_local std::vector<Value> values;
  thread_local std::vector<std::string> scratch;
  values.assign(measures_.size(), {});
  scratch.resize(all.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Running& running = all[index];
    Value& value = values[index];
    if (measures_[index].hasSketch()) {
      value = resultOfSketch(measures_[index], running.sketch.front(),
                             running.meaning.kind == Meaning::Kind::Duration, scratch[index]);
      continue;
    }
    // clang-format off
    switch (measures_[index].function) {
      case Function::Count: value = valueOfCount(Count::result(running.count)); break;
      case Function::CountDistinct: value = valueOfCount(DistinctCount::result(running.seen)); break;
      case Function::Sum: value = sumOf(totalOf(running)); break;
      case Function::Mean: value = meanOf(totalOf(running), running.count); break;
      case Function::KeySpelling: value = viewOf(running.value); break;
      default: value = chosenValue(running, scratch[index]);
    }
    // clang-format on
  }
  Record record;
  RecordBuilder::buildAlone(record, names_, values);
  return record;
}

void Measures::upgrade(Accumulator& all) const {
  if (all.front().version == currentVersion) return;
  for (std::size_t index = 0; Running & running : all) {
    const Function function = measures_[index++].function;
    running.version = currentVersion;
    for (const std::string& key : std::exchange(running.seen, {}))
      running.seen.insert(upgradedKey(key));
    if (function == Function::First || function == Function::Last) continue;
    // Text was not read as a number then, as the same text is now.
    if (const auto* text = std::get_if<std::string>(&running.value))
      running.value = WrittenValue{*text};
    try {
      running.meaning = ValueReader{}.read(viewOf(running.value));
    } catch (const DecodeError&) {
      running.meaning = {.kind = Meaning::Kind::Text};
    }
    if (function == Function::Sum || function == Function::Mean) running.value = {};
  }
}

}  // namespace osprey::detail::builtin
