// The plugins that give records their time, and the one that drops repeats within a time.
#include "decoding.hpp"
#include "fields.hpp"
#include "flaw.hpp"
#include "read_options.hpp"
#include "values/scalars.hpp"

namespace osprey::detail::builtin {
namespace {

struct TimeOfField {
  std::string field;
  ReadOptions options{};

  Timestamp operator()(const Record& record) const {
    const FieldValue& value = requireField(record, field);
    if (const auto* time = std::get_if<Timestamp>(&value)) return *time;
    try {
      Timestamp time;
      readScalar(bareText(value), schemaOf<Timestamp>(), &time, {&options});
      return time;
    } catch (Flaw& flaw) {
      flaw.within(field);
      throw Error{flaw.describe()};
    }
  }
};

struct EventTime : Spellings {
  std::string field{};
  Duration outOfOrder{};
  std::optional<Duration> idleAfter{};
  std::optional<Duration> maxJump{};

  static void describe(Description<EventTime>& plugin) {
    plugin.help("Takes each record's time from a field, and makes watermarks");
    plugin.property(&EventTime::field, "A time, or a number or text that spells one").required();
    plugin.property(&EventTime::outOfOrder, "How far a record may be behind the newest")
        .atLeast(0s);
    plugin.property(&EventTime::idleAfter, "A silent input holds no one back after this")
        .atLeast(1ns);
    plugin.property(&EventTime::maxJump, "Divert a record that is further ahead").atLeast(1ns);
    describeSpellings(plugin);
    plugin.output<Record>("diverted", "What maxJump has diverted");
  }

  Records build(PluginContext& env, const Records& records) const {
    TimeOfField timeOf{field};
    addSpellingsTo(timeOf.options);
    settleOptions(timeOf.options, env.config());
    LaggingWatermarks watermarks = osprey::outOfOrder(outOfOrder);
    if (idleAfter) watermarks = watermarks.idleAfter(*idleAfter);
    if (maxJump) watermarks = watermarks.maxJump(*maxJump);
    Records timed = records.eventTime(timeOf, watermarks);
    env.offer("diverted", [timed] { return timed.diverted(); });
    return timed;
  }
};
OSPREY_FIELDS(EventTime, field, outOfOrder, idleAfter, maxJump, OSPREY_DETAIL_SPELLINGS);

struct ProcessingTime {
  static void describe(Description<ProcessingTime>& plugin) {
    plugin.help("Gives each record the time at which it passes");
  }

  static Records build(Environment& /*env*/, const Records& records) {
    return records.processingTime();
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
    const FieldKey key{by};
    const auto firsts = key.group(records).distinct(within);
    Access::port(firsts).node().meaning = key.describe();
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
