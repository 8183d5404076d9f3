// The plugins that keep aggregates as a changelog: `running` of records, and `regroup` of rows.
#include "changelogs/rows.hpp"
#include "measure_properties.hpp"

namespace osprey::detail::builtin {
namespace {

/// Makes the row of a key from what `Measures::result` has given.
struct RowOfResults {
  RowOfResults(MeasureProperties given, const std::vector<Measure>& all)
      : properties{std::move(given)} {
    for (const std::string& name : properties.by) names->add(name);
    for (const Measure& measure : std::span{all}.first(all.size() - properties.by.size()))
      names->add(measure.name);
  }

  bool operator()(const std::string& key, Record& results) {
    const std::span<const Value> measured = properties.splitResults(key, results, values);
    values.insert(values.end(), measured.begin(), measured.end());
    builder.build(results, names, values);
    return true;
  }

  MeasureProperties properties;
  SharedNames names = std::make_shared<FieldNames>();
  std::vector<Value> values;
  RecordBuilder builder;
};

struct RunningMeasures : MeasureProperties {
  std::optional<bool> skipBadRecords{};

  static void describe(Description<RunningMeasures>& plugin) {
    plugin.help("Makes a changelog of each key's measures so far");
    describeForStreams(plugin);
  }

  RowChanges build(PluginContext& env, const Records& records) const {
    const ReadOptions options = optionsOfStep({}, skipBadRecords, env.config());
    const std::vector<Measure> all = allMeasures({});
    const Measures measures{env.id(), all, options};
    const Rows results =
        groupForChangelog(withoutBadRecords(env, records, measures, options), by).running(measures);
    Node& node = Access::port(results).node();
    node.stateSettings = describeState(all);
    node.fields = fieldsUsedBy(all);
    if (first.empty() && last.empty()) node.time.needs = TimeUse::Needs::Nothing;
    return changesOf(changeEachRow(results, RowOfResults{*this, all}), by);
  }
};
OSPREY_FIELDS(RunningMeasures, by, OSPREY_DETAIL_MEASURES, first, last, skipBadRecords);

/// The rows of a changelog have no event time.
struct MeasuresOfRows : Measures {
  using Measures::Measures;
  void add(Accumulator& all, const Record& row) { Measures::add(all, row, {}); }
};

/// Merging sets of values again would take time in proportion to their size, so `regroup` counts
/// how many rows have each value.
struct DistinctCounts {
  using Counts = std::vector<ValueCounts<std::string>>;

  std::vector<FieldFinder> fields{};
  std::string scratch{};

  [[nodiscard]] Counts create() const { return Counts(fields.size()); }
  void add(Counts& all, const Record& row) {
    forEachValue(row, [&](std::size_t field, const std::string& value) { ++all[field][value]; });
  }
  void remove(Counts& all, const Record& row) {
    forEachValue(
        row, [&](std::size_t field, const std::string& value) { countOneLess(all[field], value); });
  }
  static void merge(Counts& all, const Counts& other) {
    for (std::size_t field = 0; field < all.size(); ++field)
      RemovableCountDistinct<std::string, std::identity>::merge(all[field], other[field]);
  }
  static std::vector<std::uint64_t> result(const Counts& all) {
    std::vector<std::uint64_t> sizes;
    for (const auto& counts : all) sizes.push_back(counts.size());
    return sizes;
  }

  template <class Visit>
  void forEachValue(const Record& row, Visit visit) {
    for (std::size_t field = 0; field < fields.size(); ++field) {
      const Value& value = fields[field](row);
      if (value.isNull()) continue;
      std::string key;
      appendKeyValue(key, value, scratch);
      visit(field, key);
    }
  }
};

struct Regroup : MeasureProperties {
  std::optional<bool> skipBadRecords{};

  static void describe(Description<Regroup>& plugin) {
    plugin.help("Makes a changelog of the measures of a changelog's rows, by another key");
    describeMeasures(plugin);
    plugin.property(&Regroup::skipBadRecords, "Leave out a row that cannot be used, and go on");
  }

  RowChanges build(PluginContext& env, const RowChanges& changes) const {
    const std::vector<Measure> all = allMeasures({});
    std::vector<Measure> merged = all;
    DistinctCounts distinct;
    for (Measure& measure : merged) {
      measure.isExact = measure.readsNumbers() && !measure.hasSketch();
      if (measure.function != Measure::Function::CountDistinct) continue;
      distinct.fields.emplace_back(env.id(), measure.field);
      measure.function = Measure::Function::Count;  // this holds its place
    }
    // As in SQL, a field that a left join has left out is null.
    const auto groupOf = [fields = finders(env.id()),
                          scratch = std::string{}](const Record& row) mutable {
      std::string key;
      for (FieldFinder& find : fields) appendKeyValue(key, find(row), scratch);
      return key;
    };
    const ReadOptions options = optionsOfStep({}, skipBadRecords, env.config());
    const MeasuresOfRows measures{env.id(), merged, options};
    *measures.toleratesText = options.skipsBadRecords.value_or(false);
    const auto check = [own = measures](const std::string& /*key*/, Record& row) mutable {
      own.check(row);
      return true;
    };
    const auto results =
        changeEachRow(rowsOf(changes), check, options).regroup(groupOf).running(measures, distinct);
    Access::port(results).node().stateSettings = describeState(all);
    const auto makeRow = [rowOf = RowOfResults{*this, all}, names = countDistinct](
                             const std::string& key, auto& both) mutable {
      auto& [row, sizes] = both;
      for (std::size_t index = 0; const auto& [name, field] : names) row.set(name, sizes[index++]);
      rowOf(key, row);
      return std::optional{std::move(row)};
    };
    return changesOf(changeRows<Record>(results, "MapValuesProducer", makeRow), by);
  }

 private:
  [[nodiscard]] std::vector<FieldFinder> finders(const std::string& id) const {
    std::vector<FieldFinder> all;
    all.reserve(by.size());
    for (const std::string& name : by) all.emplace_back(id, name);
    return all;
  }
};
OSPREY_FIELDS(Regroup, by, OSPREY_DETAIL_MEASURES, skipBadRecords);

}  // namespace

void addChangelogAggregates(Plugins& plugins) {
  plugins.addTransform<RunningMeasures>("running").addTransform<Regroup>("regroup");
}

}  // namespace osprey::detail::builtin
