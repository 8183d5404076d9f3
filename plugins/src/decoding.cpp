#include "decoding.hpp"

#include <osprey/detail/kit/read_options.hpp>
#include <osprey/detail/values/text.hpp>

namespace osprey::detail::builtin {

void ValueFormats::addValueFormatsTo(ValueFormat& options) const {
  if (decimalMark) options.decimalMark = decimalMark->front();
  if (dateOrder)
    options.dateOrder = dateOrder == "DayFirst" ? DateOrder::DayFirst : DateOrder::MonthFirst;
  options.timeFormat = timeFormat;
  options.timeZone = timeZone;
  options.epochUnit = epochUnit;
  options.durationUnit = durationUnit;
}

void Decoding::addDecodingTo(ReadOptions& options) const {
  addValueFormatsTo(options);
  options.skipsBadRecords = skipBadRecords;
  options.maxRecordBytes = maxRecordBytes;
  options.maxDepth = maxDepth;
  options.anyBytes = anyBytes;
  options.textFields = asText;
  options.renames = rename;
}

ReadOptions optionsOfStep(const ValueFormats& formats, std::optional<bool> skipBadRecords,
                          const Config& config) {
  ReadOptions options;
  formats.addValueFormatsTo(options);
  options.skipsBadRecords = skipBadRecords;
  resolveReadOptions(options, config);
  return options;
}

std::optional<std::string> zoneOf(const Records& records, const ValueFormat& defaults) {
  const std::optional<std::string>& upstream = Access::port(records).node().timeZone;
  return upstream ? upstream : defaults.timeZone;
}

FieldType fieldTypeNamed(const std::string& name) {
  constexpr std::array<std::string_view, 6> names{"text",    "integer", "number",
                                                  "boolean", "time",    "duration"};
  if (const auto* const found = std::ranges::find(names, name); found != names.end())
    return static_cast<FieldType>(found - names.begin());
  throw Error{
      fmt::format("expected text, integer, number, boolean, time or duration, found '{}'", name)};
}

Value TypedTextReader::read(std::string_view text, FieldType type) try {
  using Kind = Meaning::Kind;
  if (type == FieldType::Text) return Value::ofText(Value::Kind::String, text, format_);
  const std::string_view core = trimmed(text);
  const ValueFormat& format = times_.format();
  if (type == FieldType::Integer) {
    if (const ShortDecimal fast{core, '.'}; fast.isWhole())
      return Value::ofInteger(Value::Kind::Integer, fast.digits);
    const std::optional<Int128> number = parseInteger(core, format);
    if (!number) throw DecodeError{"is not a whole number"};
    return Meaning{.integer = *number, .kind = Kind::Integer}.toValue();
  }
  if (type == FieldType::Number) {
    const std::optional<double> number = parseReal<double>(core, format);
    if (!number) throw DecodeError{"is not a number"};
    return Value::ofReal(*number);
  }
  if (type == FieldType::Boolean)
    return Value::ofInteger(Value::Kind::Bool, readBool(core) ? 1 : 0);
  if (type == FieldType::Time)
    return Meaning{.integer = times_.read(core).time, .kind = Kind::Time}.toValue();
  return Meaning{.integer = readDuration(core, format), .kind = Kind::Duration}.toValue();
} catch (DecodeError& error) {
  error.value = text;
  throw;
}

Format parseFormat(const std::string& name) {
  return name == "text" ? Format::Text : name == "binary" ? Format::Binary : Format::Json;
}

Records addBadRecords(const PluginContext& context, const Port& step, const ReadOptions& options) {
  addBadRecordsOutput(step.node());
  if (options.skipsBadRecords.value_or(false)) Configurer{step}.skipBadRecords();
  return withBadRecords(context, Records{step}, std::nullopt);
}

Records checkRecords(const PluginContext& context, const Records& records, const Names& key,
                     const ReadOptions& options, std::function<void(const Record&)> check) {
  const auto passes =
      [own = std::move(check),
       fields = std::vector<FieldLookup>{key.begin(), key.end()}](const Record& record) mutable {
        for (FieldLookup& field : fields) requireField(record, field);
        own(record);
        return true;
      };
  const Port port = Access::port(changeEach(records, "CheckProducer", passes));
  port.node().onlyFindsBadRecords = true;
  port.node().givenName = context.id() + "/check";
  port.node().addedAt.clear();
  port.node().fields.emplace();
  return addBadRecords(context, port, options);
}

Records withBadRecords(const PluginContext& context, const Records& records,
                       const std::optional<std::string>& zone) {
  const Port& port = Access::port(records);
  if (zone) port.node().timeZone = zone;
  port.node().dropReason = "that it could not read; its output badRecords has them";
  context.offer("badRecords", [port] { return badRecordsAsRecords(port); });
  return records;
}

Records badRecordsAsRecords(const Port& port) {
  return StreamProducer<BadRecord>{badRecordsOf(port)}.map([](const BadRecord& bad) {
    Record record;
    forEachField(bad, [&](std::string_view name, const auto& value) { record.set(name, value); });
    return record;
  });
}

}  // namespace osprey::detail::builtin
