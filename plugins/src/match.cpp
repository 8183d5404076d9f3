// The plugin that finds a pattern among the records of each key.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <osprey/detail/kit/formats/json.hpp>
#include <osprey/detail/kit/schema_of.hpp>

#include "decoding.hpp"
#include "field_key.hpp"
#include "step_condition.hpp"

namespace osprey::detail::builtin {
namespace {

struct MatchStep {
  std::string name{};
  std::optional<std::string> how{};
  std::optional<std::string> where{};
  std::optional<std::string> having{};
  std::optional<std::int64_t> atLeast{};
  std::optional<std::int64_t> atMost{};
  bool consecutive = false;

  [[nodiscard]] StepSpec spec() const {
    const auto* const word = std::ranges::find(contiguityNames, how.value_or("followedBy"));
    if (word == contiguityNames.end()) {
      throw UsageError{fmt::format("the step '{}' has how: {}, which is not one of {}", name,
                                   how.value_or(""), fmt::join(contiguityNames, ", "))};
    }
    StepSpec step{.name = name,
                  .contiguity = static_cast<Contiguity>(word - contiguityNames.begin()),
                  .isConsecutive = consecutive,
                  .readsMatched = having.has_value()};
    if (atLeast || atMost) step.repeat(atLeast.value_or(1), atMost);
    return step;
  }
};
OSPREY_FIELDS(MatchStep, name, how, where, having, atLeast, atMost, consecutive);

/// Turns a match into a record with the key's fields, `start`, `end` and a list for each step. Each
/// task has a copy.
struct MatchToRecord {
  Names by;
  SharedNames names;
  RecordBuilder builder{};

  Outlet::FillResult operator()(const Match<std::string, Record>& match, Record* slot) {
    std::vector<Value> values;
    for (const std::string& field : by)
      values.push_back(requireField(match.steps.begin()->second.front(), field));
    for (const Timestamp time : {match.start, match.end})
      values.push_back(Value::ofInteger(Value::Kind::Time, time.time_since_epoch().count()));
    std::vector<std::string> lists;
    for (const auto& [step, records] : match.steps)
      appendJson(lists.emplace_back(), schemaOf<std::vector<Record>>(), &records);
    for (const std::string& list : lists)
      values.push_back(Value::ofText(Value::Kind::Nested, list));
    Record record;
    builder.build(record, names, values);
    return makeAt(slot, std::move(record));
  }
};

struct MatchPattern {
  Names by{};
  std::vector<MatchStep> steps{};
  Duration within{};
  std::string skip = "pastLast";
  std::optional<bool> skipBadRecords{};

  static void describe(Description<MatchPattern>& plugin) {
    plugin.help("Gives a record for each occurrence of a pattern among a key's records");
    plugin.property(&MatchPattern::by, "The fields of the key, if there is one");
    plugin
        .property(&MatchPattern::steps,
                  "Each has a name, and may have how, where, having, atLeast, atMost and "
                  "consecutive")
        .required();
    plugin.property(&MatchPattern::within, "A match ends less than this after its first record")
        .required()
        .atLeast(1ns);
    plugin.property(&MatchPattern::skip, "Which overlapping matches count")
        .oneOf({skipNames.begin(), skipNames.end()});
    plugin.property(&MatchPattern::skipBadRecords,
                    "Count a record for which a where fails, and go on");
    plugin.output<Record>("timedOut", "The attempts whose time ran out, with what they had");
    plugin.output<Record>("dropped", "What came too late");
    plugin.output<Record>("badRecords", "What has no key, or a where has failed for");
  }

  Records build(PluginContext& env, const Records& records) const {
    PatternDefinition<Record> pattern{spec()};
    const MatchToRecord toRecord{by, outputNames()};
    const ReadOptions options = optionsOfStep({}, skipBadRecords, env.config());
    const lua::Formats formats{{}, options, zoneOf(records, options)};
    std::vector<StepCondition> conditions;
    for (const MatchStep& step : steps) {
      conditions.emplace_back(StepCondition::Expressions{step.where, step.having}, pattern.spec,
                              conditions.size(), env.id(), formats,
                              options.skipsBadRecords.value_or(false));
    }
    pattern.conditions.assign(conditions.begin(), conditions.end());

    const Records checked =
        checkRecords(env, records, by, options, [conditions](const Record& record) mutable {
          for (StepCondition& each : conditions) each.passesWhere(record);
        });
    MatchArguments<std::string, Record> arguments{std::move(pattern), {}};
    arguments.describeKey = keyDescriber();
    const auto matches = addMatch(Access::port(groupByFields(checked, by)), std::move(arguments));
    Node& node = Access::port(matches).node();
    node.stateSettings = describeKey(by);
    node.dropReason = "that came too late; its output dropped has such records";
    env.offer("dropped", [matches] { return matches.dropped(); });
    env.offer("timedOut", [matches, toRecord] {
      return addRowStep<Record>(matches.timedOut(), "MapProducer", toRecord);
    });
    return addRowStep<Record>(matches, "MapProducer", toRecord);
  }

 private:
  [[nodiscard]] PatternSpec spec() const {
    PatternSpec pattern{{}, within};
    pattern.skip = static_cast<Skip>(std::ranges::find(skipNames, skip) - skipNames.begin());
    for (const MatchStep& step : steps) pattern.steps.push_back(step.spec());
    if (const std::string error = pattern.validationError(); !error.empty())
      throw UsageError{error};
    return pattern;
  }

  [[nodiscard]] SharedNames outputNames() const {
    Names names = by;
    names.insert(names.end(), {"start", "end"});
    for (const MatchStep& step : steps) names.push_back(step.name);
    for (const std::string& name : names) {
      if (std::ranges::count_if(names, [&](const auto& other) { return sameName(name, other); }) >
          1)
        throw UsageError{fmt::format("its records would have two fields '{}'", name)};
    }
    return std::make_shared<FieldNames>(std::span<const std::string>{names});
  }

  [[nodiscard]] std::function<std::string(const std::string&, const Record&)> keyDescriber() const {
    return [fields = by](const std::string& /*key*/, const Record& record) {
      Names parts;
      for (const std::string& field : fields)
        parts.push_back(field + ": " + quoteForMessage(plainText(requireField(record, field))));
      return fmt::format("{{{}}}", fmt::join(parts, ", "));
    };
  }
};
OSPREY_FIELDS(MatchPattern, by, steps, within, skip, skipBadRecords);

}  // namespace

void addPatterns(Plugins& plugins) { plugins.addTransform<MatchPattern>("match"); }

}  // namespace osprey::detail::builtin
