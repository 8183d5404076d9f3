// The plugin that aggregates by key and window.
#include <fmt/format.h>

#include "field_key.hpp"
#include "measures.hpp"
#include "windowing.hpp"

namespace osprey::detail::builtin {
namespace {

struct Aggregate : Windowing {
  using Result = Pane<std::string, Record>;

  Names by{};
  std::optional<std::int64_t> countWindow{};
  std::optional<std::string> count{};
  NameMap sum{};
  NameMap mean{};
  NameMap min{};
  NameMap max{};
  NameMap first{};
  NameMap last{};
  NameMap countDistinct{};
  std::optional<Duration> earlyEvery{};
  Duration allowedLateness{};
  std::string accumulation = "accumulating";
  std::optional<bool> skipBadRecords{};

  static void describe(Description<Aggregate>& plugin) {
    plugin.help(
        "Gives a record for each key and window, or with no window at the end of the input");
    plugin.property(&Aggregate::by, "The fields of the key, if there is one");
    describeWindows(plugin);
    plugin.property(&Aggregate::countWindow, "Windows of so many records").atLeast(1);
    plugin.property(&Aggregate::count, "The field for the number of records")
        .check([](const std::string& name) {
          if (parseFlag(name)) throw Error{"expected the name of a new field, as in count: n"};
        });
    plugin.property(&Aggregate::sum, "From a new field to the one that it sums");
    plugin.property(&Aggregate::mean, "The same for the mean");
    plugin.property(&Aggregate::min, "For the least value");
    plugin.property(&Aggregate::max, "For the greatest");
    plugin.property(&Aggregate::first, "For the first by event time");
    plugin.property(&Aggregate::last, "For the last");
    plugin.property(&Aggregate::countDistinct, "For the number of different values");
    plugin.property(&Aggregate::earlyEvery, "Give results so far this often").atLeast(1ms);
    plugin.property(&Aggregate::allowedLateness, "How long a window takes late records")
        .atLeast(0s);
    plugin.property(&Aggregate::accumulation, "How one window's results relate")
        .oneOf({"accumulating", "discarding", "retracting"});
    plugin.output<Record>("dropped", "What came too late for its window");
    plugin.property(&Aggregate::skipBadRecords,
                    "Count a record that a measure cannot read, and go on");
    plugin.output<Record>("badRecords",
                          "What has no key, or a measure cannot read, with a message");
  }

  Records build(PluginContext& env, const Records& records) const {
    checkWindows(countWindow.has_value());
    if (countWindow && earlyEvery) throw UsageError{"a countWindow takes no earlyEvery"};
    if (std::set(by.begin(), by.end()).size() < by.size()) throw UsageError{"by has a field twice"};
    const ReadOptions options = optionsOfStep({}, skipBadRecords, env.config());
    std::string meaning = describeKey(by);
    const std::vector<Measure> all = measuresOf(meaning);
    const Measures measures{env.id(), all, options};
    FieldUse use{.passesOn = false};
    for (const Measure& measure : all) {
      if (measure.function != Measure::Function::Count) use.reads.push_back(measure.field);
    }
    const auto aggregate = [&](const auto& windowed) {
      StreamProducer<Result> panes =
          windowed.allowedLateness(allowedLateness).accumulation(mode()).aggregate(measures);
      env.offer("dropped", [port = Access::port(panes)] { return Records{port.output(1)}; });
      return panes;
    };
    const auto keyed = groupByFields(withoutBadRecords(env, records, measures, options), by);
    const StreamProducer<Result> panes =
        countWindow ? aggregate(keyed.window(osprey::countWindow(*countWindow)))
                    : withWindow([&](auto window) {
                        return aggregate(keyed.window(window).trigger(
                            earlyEvery ? atWatermark().early(every(*earlyEvery)) : atWatermark()));
                      });

    Node& node = Access::port(panes).node();
    node.stateSettings = meaning;
    node.fields = use;
    node.dropReason = "that came too late; its output dropped has such records";
    if (!isTimed() && first.empty() && last.empty()) node.time.needs = TimeUse::Needs::TimesIfAny;
    const auto make = [*this, names = outputNames(all), measured = all.size() - by.size(),
                       builder = RecordBuilder{},
                       values = std::vector<Value>{}](const Result& pane, Record* slot) mutable {
      Record record;
      collectValues(pane, measured, values);
      builder.build(record, names, values);
      return makeAt(slot, std::move(record));
    };
    return addRowStep<Record>(panes, "MapProducer", make);
  }

 private:
  /// Adds the step that rejects bad records. It runs only if those are skipped or read.
  Records withoutBadRecords(const PluginContext& env, const Records& records,
                            const Measures& measures, const ReadOptions& options) const {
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

  [[nodiscard]] Accumulation mode() const {
    return accumulation == "discarding"   ? Accumulation::Discarding
           : accumulation == "retracting" ? Accumulation::Retracting
                                          : Accumulation::Accumulating;
  }

  /// Whether a window can give more than one pane.
  [[nodiscard]] bool firesRepeatedly() const { return earlyEvery || allowedLateness > Duration{}; }

  /// Also appends their description to `meaning`, with which a restore detects a changed
  /// aggregation.
  std::vector<Measure> measuresOf(std::string& meaning) const {
    using enum Measure::Function;
    std::vector<Measure> all;
    Names taken = by;
    if (isTimed()) taken.insert(taken.end(), {"start", "end"});
    if (firesRepeatedly()) taken.insert(taken.end(), {"timing", "retraction"});
    const auto add = [&](Measure::Function function, const NameMap& fields) {
      for (const auto& [name, field] : fields) {
        if (std::ranges::count(taken, name) > 0)
          throw UsageError{fmt::format("its records would have two fields '{}'", name)};
        taken.push_back(name);
        all.push_back({function, name, field});
        meaning +=
            fmt::format(", {}({})", functionWords.at(static_cast<std::size_t>(function)), field);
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
    if (all.empty()) throw UsageError{"it measures nothing: give count, sum or the like"};
    for (const std::string& field : by) all.push_back({KeySpelling, field, field});
    return all;
  }

  [[nodiscard]] SharedNames outputNames(const std::vector<Measure>& measures) const {
    Names names = by;
    if (isTimed()) names.insert(names.end(), {"start", "end"});
    for (const Measure& measure : measures) {
      if (measure.function != Measure::Function::KeySpelling) names.push_back(measure.name);
    }
    if (firesRepeatedly()) names.emplace_back("timing");
    if (firesRepeatedly() && mode() == Accumulation::Retracting) names.emplace_back("retraction");
    return std::make_shared<FieldNames>(std::span<const std::string>{names});
  }

  /// Gives the values for `outputNames`. The pane's value starts with `measured` results. The key's
  /// fields as they were written may follow. One is null if the key has the same spelling.
  void collectValues(const Result& pane, std::size_t measured, std::vector<Value>& values) const {
    const std::span<const Value> results = valuesOf(pane.value);
    readKeyValues(pane.key, values);
    for (std::size_t index = 0; const Value& spelt : results.subspan(measured)) {
      if (!spelt.isNull()) values[index] = spelt;
      ++index;
    }
    if (isTimed()) {
      for (const Timestamp time : {pane.window.start, pane.window.end})
        values.push_back(Value::ofInteger(Value::Kind::Time, time.time_since_epoch().count()));
    }
    std::ranges::copy(results.first(measured), std::back_inserter(values));
    if (!firesRepeatedly()) return;
    const auto timing =
        ospreyNames(std::type_identity<Timing>{}).at(static_cast<std::size_t>(pane.timing));
    values.push_back(Value::ofText(Value::Kind::Text, timing.name));
    if (mode() == Accumulation::Retracting) values.push_back(viewOf(FieldValue{pane.retraction}));
  }
};
OSPREY_FIELDS(Aggregate, by, tumbling, sliding, slide, offset, sessions, countWindow, count, sum,
              mean, min, max, first, last, countDistinct, earlyEvery, allowedLateness, accumulation,
              skipBadRecords);

}  // namespace

void addAggregate(Plugins& plugins) { plugins.addTransform<Aggregate>("aggregate"); }

}  // namespace osprey::detail::builtin
