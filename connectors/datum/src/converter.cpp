#include "datum/converter.hpp"

#include <cmath>
#include <osprey/detail/dsl/fields/value_text.hpp>

#include "datum/datum_text.hpp"
#include "datum/decimals.hpp"

namespace osprey::detail {
namespace {

[[noreturn]] void refuseForType(const Datum& datum, const DataType& type) {
  DecodeError error{"does not fit the type {}", toText(type)};
  error.value = textOf(datum);
  throw std::move(error);
}

/// Returns the value as a JSON number. Text such as `007` is refused, since it may be an id.
std::string numberOf(const Datum& datum, const DataType& type) {
  std::string text = textOf(datum);
  const bool isNumber = datum.kind == DataKind::Text
                            ? looksLikeNumber(text)
                            : datum.kind < DataKind::Text && isJsonNumber(text);
  if (!isNumber) refuseForType(datum, type);
  return text;
}

template <class Work>
auto withValueInError(const Datum& datum, Work work) {
  try {
    return work();
  } catch (DecodeError& error) {
    if (!error.value) error.value = textOf(datum);
    throw;
  }
}

}  // namespace

Int128 DatumConverter::toInteger(const Datum& datum, const DataType& type) {
  if (type.kind == DataKind::Bool) {
    if (datum.kind == DataKind::Bool) return datum.integer;
    const bool isTrue = equalsIgnoreCase(datum.text, "true");
    if (!isTrue && !equalsIgnoreCase(datum.text, "false")) refuseForType(datum, type);
    return isTrue ? 1 : 0;
  }
  if (type.kind == DataKind::Decimal) {
    const bool rounds = datum.kind == DataKind::Float || datum.kind == DataKind::Double;
    return withValueInError(datum, [&] { return unscaledOf(numberOf(datum, type), type, rounds); });
  }
  if (type.kind == DataKind::Integer) {
    const std::optional<Int128> number =
        datum.kind == DataKind::Integer ? datum.integer
                                        : parseInteger(numberOf(datum, type), {.decimalMark = '.'});
    if (!number || *number < type.minimum() || *number > type.maximum()) refuseForType(datum, type);
    return *number;
  }
  const Int128 span = withValueInError(datum, [&] { return toNanoseconds(datum, type.kind); });
  const std::int64_t tick = type.kind == DataKind::Date ? nanosecondsInDay : type.tick;
  const Int128 ticks = tick == 1 ? span : (span / tick) - (span % tick < 0 ? 1 : 0);
  const bool fits = type.kind == DataKind::TimeOfDay ? span >= 0 && span < nanosecondsInDay
                    : type.kind == DataKind::Date    ? ticks == static_cast<std::int32_t>(ticks)
                                                     : ticks == static_cast<std::int64_t>(ticks);
  if (!fits) refuseForType(datum, type);
  return ticks;
}

Int128 DatumConverter::toNanoseconds(const Datum& datum, DataKind kind) {
  const auto isInstant = [](DataKind each) {
    return each >= DataKind::Date && each <= DataKind::LocalTime;
  };
  if (datum.kind >= DataKind::Date && datum.isScalar() && isInstant(datum.kind) == isInstant(kind))
    return datum.integer;
  scratch_ = textOf(datum);
  const bool isLocal = kind == DataKind::Date || kind == DataKind::LocalTime;
  const Meaning meaning =
      (isLocal ? localReader_ : reader_)
          .readAs(Value::ofText(Value::Kind::String, scratch_, datum.format),
                  isInstant(kind) ? Meaning::Kind::Time : Meaning::Kind::Duration);
  if (meaning.kind == Meaning::Kind::Null) refuseForType(datum, {kind});
  return meaning.integer;
}

double DatumConverter::toReal(const Datum& datum, const DataType& type) {
  std::optional<double> number = datum.real;
  if (datum.text == "NaN" || datum.text == "Infinity" || datum.text == "-Infinity") {
    number = parseExactly<double>(datum.text);
  } else if (datum.kind != DataKind::Float && datum.kind != DataKind::Double) {
    number = parseExactly<double>(numberOf(datum, type));
  }
  if (!number || (type.kind == DataKind::Float && std::isfinite(*number) &&
                  std::abs(*number) >= 0x1.ffffffp127))
    refuseForType(datum, type);
  return *number;
}

std::string_view DatumConverter::toText(const Datum& datum, const DataType& type) {
  if (type.kind == DataKind::Text) {
    if (datum.kind != DataKind::Text) return scratch_ = textOf(datum);
    return isUtf8(datum.text) ? datum.text : scratch_ = asUtf8(datum.text);
  }
  if (datum.kind == DataKind::Bytes || datum.mayBeBytes) return datum.text;
  if (datum.kind != DataKind::Text) refuseForType(datum, type);
  return scratch_ = withValueInError(datum, [&] { return decodeBase64(datum.text); });
}

void DatumConverter::check(const Datum& datum, const DataType& type) {
  if (type.kind == DataKind::Float || type.kind == DataKind::Double) {
    toReal(datum, type);
  } else if (type.kind == DataKind::Text || type.kind == DataKind::Bytes) {
    toText(datum, type);
  } else {
    toInteger(datum, type);
  }
}

}  // namespace osprey::detail
