// The plugin that aggregates by key and window.
#include "field_key.hpp"
#include "measure_properties.hpp"
#include "windowing.hpp"

namespace osprey::detail::builtin {
namespace {

struct Aggregate : Windowing, MeasureProperties {
  using Result = Pane<std::string, Record>;

  std::optional<std::int64_t> countWindow{};
  std::optional<Duration> earlyEvery{};
  Duration allowedLateness{};
  std::string accumulation = "accumulating";
  std::optional<bool> skipBadRecords{};

  static void describe(Description<Aggregate>& plugin) {
    plugin.help(
        "Gives a record for each key and window, or with no window at the end of the input");
    describeForStreams(plugin);
    describeWindows(plugin);
    plugin.property(&Aggregate::countWindow, "Windows of so many records").atLeast(1);
    plugin.property(&Aggregate::earlyEvery, "Give results so far this often").atLeast(1ms);
    plugin.property(&Aggregate::allowedLateness, "How long a window takes late records")
        .atLeast(0s);
    plugin.property(&Aggregate::accumulation, "How one window's results relate")
        .oneOf({"accumulating", "discarding", "retracting"});
    plugin.output<Record>("dropped", "What came too late for its window");
  }

  Records build(PluginContext& env, const Records& records) const {
    checkWindows(countWindow.has_value());
    if (countWindow && earlyEvery) throw UsageError{"a countWindow takes no earlyEvery"};
    const ReadOptions options = optionsOfStep({}, skipBadRecords, env.config());
    Names taken = isTimed() ? Names{"start", "end"} : Names{};
    if (firesRepeatedly()) taken.insert(taken.end(), {"timing", "retraction"});
    const std::vector<Measure> all = allMeasures(taken);
    const Measures measures{env.id(), all, options};
    const auto aggregate = [&](const auto& windowed) {
      StreamProducer<Result> panes =
          windowed.allowedLateness(allowedLateness).accumulation(mode()).aggregate(measures);
      env.offer("dropped", [port = Access::port(panes)] { return Records{port.output(1)}; });
      return panes;
    };
    const auto keyed = groupByFields(withoutBadRecords(env, records, measures, options), by);
    const StreamProducer<Result> panes =
        countWindow ? aggregate(keyed.window(osprey::countWindow(*countWindow)))
                    : withWindow(records, [&](const auto& window) {
                        return aggregate(keyed.window(window).trigger(
                            earlyEvery ? atWatermark().early(every(*earlyEvery)) : atWatermark()));
                      });

    Node& node = Access::port(panes).node();
    node.stateSettings = describeState(all);
    node.fields = fieldsUsedBy(all);
    node.dropReason = "that came too late; its output dropped has such records";
    if (!isTimed() && first.empty() && last.empty()) node.time.needs = TimeUse::Needs::TimesIfAny;
    const auto make = [*this, names = outputNames(all), builder = RecordBuilder{},
                       values = std::vector<Value>{}](const Result& pane, Record* slot) mutable {
      Record record;
      collectValues(pane, values);
      builder.build(record, names, values);
      return makeAt(slot, std::move(record));
    };
    return addRowStep<Record>(panes, "MapProducer", make);
  }

 private:
  [[nodiscard]] Accumulation mode() const {
    return accumulation == "discarding"   ? Accumulation::Discarding
           : accumulation == "retracting" ? Accumulation::Retracting
                                          : Accumulation::Accumulating;
  }

  /// Whether a window can give more than one pane.
  [[nodiscard]] bool firesRepeatedly() const { return earlyEvery || allowedLateness > Duration{}; }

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

  /// Gives the values for `outputNames`.
  void collectValues(const Result& pane, std::vector<Value>& values) const {
    const std::span<const Value> results = splitResults(pane.key, pane.value, values);
    if (isTimed()) {
      for (const Timestamp time : {pane.window.start, pane.window.end})
        values.push_back(Value::ofInteger(Value::Kind::Time, time.time_since_epoch().count()));
    }
    std::ranges::copy(results, std::back_inserter(values));
    if (!firesRepeatedly()) return;
    const auto timing =
        ospreyNames(std::type_identity<Timing>{}).at(static_cast<std::size_t>(pane.timing));
    values.push_back(Value::ofText(Value::Kind::Text, timing.name));
    if (mode() == Accumulation::Retracting) values.push_back(viewOf(FieldValue{pane.retraction}));
  }
};
OSPREY_FIELDS(Aggregate, by, tumbling, sliding, slide, offset, sessions, calendar, timeZone,
              countWindow, OSPREY_DETAIL_MEASURES, first, last, earlyEvery, allowedLateness,
              accumulation, skipBadRecords);

}  // namespace

void addAggregate(Plugins& plugins) { plugins.addTransform<Aggregate>("aggregate"); }

}  // namespace osprey::detail::builtin
