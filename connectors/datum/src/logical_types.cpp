#include "datum/logical_types.hpp"

#include <map>
#include <osprey/detail/values/times.hpp>

#include "datum/decimals.hpp"

namespace osprey::detail {

std::optional<DataType> connectType(std::string_view name) {
  using enum DataKind;
  constexpr std::int64_t milli = 1'000'000;
  static const std::map<std::string_view, std::pair<DataKind, std::int64_t>> known{
      {"org.apache.kafka.connect.data.Decimal", {Decimal, 1}},
      {"org.apache.kafka.connect.data.Date", {Date, 1}},
      {"org.apache.kafka.connect.data.Time", {TimeOfDay, milli}},
      {"org.apache.kafka.connect.data.Timestamp", {Time, milli}},
      {"io.debezium.data.VariableScaleDecimal", {Decimal, 1}},
      {"io.debezium.time.Date", {Date, 1}},
      {"io.debezium.time.Time", {TimeOfDay, milli}},
      {"io.debezium.time.MicroTime", {TimeOfDay, 1000}},
      {"io.debezium.time.NanoTime", {TimeOfDay, 1}},
      {"io.debezium.time.Timestamp", {LocalTime, milli}},
      {"io.debezium.time.MicroTimestamp", {LocalTime, 1000}},
      {"io.debezium.time.NanoTimestamp", {LocalTime, 1}},
      {"io.debezium.time.ZonedTimestamp", {Time, 1000}},
      {"io.debezium.time.MicroDuration", {Duration, 1000}},
      {"io.debezium.time.NanoDuration", {Duration, 1}}};
  const auto found = known.find(name);
  if (found == known.end()) return std::nullopt;
  // With no precision, the type is not declared, and so each value counts with its own scale.
  const int precision = name.ends_with("VariableScaleDecimal") ? 0 : DataType::mostDigits;
  return DataType{
      .kind = found->second.first, .precision = precision, .tick = found->second.second};
}

void applyLogicalType(DatumTree& tree, std::size_t index, const DataType& type) {
  Datum& datum = tree[index];
  if (type.kind == DataKind::Decimal) {
    const Datum* scale = datum.find("scale");
    const Datum* bytes = scale != nullptr ? datum.find("value") : &datum;
    if (bytes == nullptr || bytes->kind != DataKind::Bytes) return;
    datum.text = tree.keep(decimalOfBytes(
        bytes->text, scale != nullptr ? static_cast<std::int64_t>(scale->integer) : type.scale));
    datum.kind = DataKind::Decimal;
    datum.length = 1;
    tree.truncate(index + 1);
  } else if (datum.kind == DataKind::Integer) {
    datum.integer *= type.kind == DataKind::Date ? nanosecondsInDay : type.tick;
    datum.kind = type.kind;
    // Debezium sends PostgreSQL's infinite times as numbers near the limits of 64 bits.
    constexpr Int128 infinite = Int128{9'000'000'000'000'000'000} * 1000;
    if (type.kind != DataKind::LocalTime || (datum.integer < infinite && datum.integer > -infinite))
      return;
    datum.kind = DataKind::Text;
    datum.text = datum.integer > 0 ? "infinity" : "-infinity";
  } else if (const std::optional<Int128> time = parseIsoTime(datum.text)) {
    datum.integer = *time;
    datum.kind = type.kind;
    datum.text = {};
  }
}

}  // namespace osprey::detail
