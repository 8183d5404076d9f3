// The plugins that give records their time, and the one that drops repeats within a time.
#include <fmt/ranges.h>

#include "decoding.hpp"
#include "field_key.hpp"
#include "split_times.hpp"

namespace osprey::detail::builtin {
namespace {

struct TimeOfField {
  static constexpr bool rejectsRecords = true;

  std::string operatorName;
  FieldLookup field;
  ValueReader reader;
  SplitTimes splits{};

  Timestamp operator()(const Record& record, Rejects& rejects) {
    try {
      const Value* const value = field(record);
      if (value != nullptr && value->isAsWritten()) {
        if (const std::int64_t time = reader.parserFor(value->format).readIfSimple(value->text()))
          return Timestamp{Duration{time}};
      }
      if (value != nullptr) return timeIn(*value);
      throw DecodeError{"it has no field '{}'. It has [{}]", field.name(),
                        fmt::join(record.names(), ", ")};
    } catch (const DecodeError& error) {
      rejects.push(badRecordOf(operatorName, record, error));
      return rejectedTime;
    }
  }

  Timestamp timeIn(const Value& value) try {
    if (value.kind == Value::Kind::Time && !reader.parserFor(0).hasZone())
      return std::max(Timestamp{Duration{value.integer}}, rejectedTime + Duration{1});
    const ParsedTime parsed = reader.readTime(value);
    reader.previous = reader.parserFor(value.format).hasZone() ? &splits.current() : nullptr;
    return toTimestamp(reader.timeMeant(parsed, value));
  } catch (DecodeError& error) {
    error.value = plainText(value);
    error.prependColumn(field.name());
    throw;
  }
};

struct EventTime : ValueFormats {
  std::string field{};
  std::optional<Duration> outOfOrder{};
  std::optional<Duration> idleAfter{};
  std::optional<Duration> advanceWhenIdle{};
  std::optional<Duration> maxJump{};
  std::optional<bool> skipBadRecords{};

  static void describe(Description<EventTime>& plugin) {
    plugin.help("Takes each record's time from a field, and makes watermarks");
    plugin.property(&EventTime::field, "A time, or a number or text that spells one").required();
    plugin
        .property(&EventTime::outOfOrder,
                  "How far a record may be behind the newest. With none, no record is dropped")
        .atLeast(0s);
    plugin.property(&EventTime::idleAfter, "A silent input holds no one back after this")
        .atLeast(1ns);
    plugin
        .property(&EventTime::advanceWhenIdle,
                  "After this much silence, time moves on with the clock")
        .atLeast(1ns);
    plugin.property(&EventTime::maxJump, "Divert a record that is further ahead").atLeast(1ns);
    plugin.property(&EventTime::skipBadRecords,
                    "Count a record whose time cannot be read, and go on");
    describeValueFormats(plugin);
    plugin.output<Record>("diverted", "What maxJump has diverted");
    plugin.output<Record>("badRecords", "What has no time that can be read, with a message");
  }

  Records build(PluginContext& env, const Records& records) const {
    const ReadOptions options = optionsOfStep(*this, skipBadRecords, env.config());
    ValueFormat own;
    addValueFormatsTo(own);
    const TimeOfField timeOf{env.id(), FieldLookup{field}, ValueReader{own, options}};
    LaggingWatermarks watermarks =
        outOfOrder ? osprey::outOfOrder(*outOfOrder) : defaultWatermarks();
    if (idleAfter) watermarks = watermarks.idleAfter(*idleAfter);
    if (advanceWhenIdle) watermarks = watermarks.advanceWhenIdle(*advanceWhenIdle);
    if (maxJump) watermarks = watermarks.maxJump(*maxJump);
    const Port port = addEventTime<Record>(Access::port(records), timeOf, watermarks);
    env.offer("diverted", [port] { return Records{divertedFrom(port)}; });
    port.node().needsWholeSplits = options.timeZone.has_value();
    if (timeZone) port.node().timeZone = timeZone;
    Records timed = usingFields(addBadRecords(env, port, options), {.reads = {field}});
    if (maxJump) {
      port.node().dropReason =
          "whose time could not be read or jumped past maxJump; its outputs badRecords and "
          "diverted have them";
    }
    return timed;
  }
};
OSPREY_FIELDS(EventTime, field, outOfOrder, idleAfter, advanceWhenIdle, maxJump, skipBadRecords,
              OSPREY_DETAIL_VALUE_FORMATS);

struct ProcessingTime {
  static void describe(Description<ProcessingTime>& plugin) {
    plugin.help("Gives each record the time at which it passes");
  }

  static Records build(Environment& /*env*/, const Records& records) {
    return usingFields(records.processingTime(), {});
  }
};

struct Distinct {
  Names by{};
  Duration within{};

  static void describe(Description<Distinct>& plugin) {
    plugin.help("Keeps a key's first record in each stretch of time");
    plugin.property(&Distinct::by, "The fields of the key").required();
    plugin.property(&Distinct::within, "How long its repeats are dropped").required().atLeast(1ns);
  }

  Records build(Environment& /*env*/, const Records& records) const {
    const auto firsts = groupByFields(records, by).distinct(within);
    Access::port(firsts).node().stateSettings = describeKey(by);
    return Records{Access::port(firsts)};
  }
};
OSPREY_FIELDS(Distinct, by, within);

}  // namespace

void addTime(Plugins& plugins) {
  plugins.addTransform<EventTime>("eventTime")
      .addTransform<ProcessingTime>("processingTime")
      .addTransform<Distinct>("distinct");
}

}  // namespace osprey::detail::builtin
