// The plugin that joins two changelogs, by their keys or by a foreign key.
#include <fmt/format.h>

#include "changelogs/rows.hpp"
#include "join_keys.hpp"

namespace osprey::detail::builtin {
namespace {

/// As in SQL, a key with a null in it equals no other.
bool hasNoNull(std::string_view key) {
  thread_local std::vector<Value> values;
  readKeyValues(key, values);
  return std::ranges::none_of(values, &Value::isNull);
}

struct JoinChangelogs {
  Names by{};
  std::string type = "inner";
  std::string prefix = JoinKeys{}.prefix;

  static void describe(Description<JoinChangelogs>& plugin) {
    plugin.help("Adds to each row of the first changelog the fields of its row in the second");
    plugin.property(
        &JoinChangelogs::by,
        "The fields of the first that hold the second's key, unless the keys are equal");
    plugin.property(&JoinChangelogs::type, "With left, a row with no partner is kept")
        .oneOf({"inner", "left"});
    plugin.property(&JoinChangelogs::prefix, "For a field of the second whose name the first has");
  }

  RowChanges build(PluginContext& env, const RowChanges& left, const RowChanges& right) const {
    const Names key = keyFieldsOf(left);
    if (const Names other = keyFieldsOf(right);
        by.empty() && key != other && std::ranges::is_permutation(key, other))
      return JoinChangelogs{other, type, prefix}.build(env, left, right);
    const JoinKeys fields{by.empty() ? key : by, keyFieldsOf(right), prefix};
    if (fields.by.size() != fields.rightBy.size()) {
      throw UsageError{fmt::format("{} is [{}], but the key of its second input is [{}]",
                                   by.empty() ? "the key of its first input" : "by",
                                   fmt::join(fields.by, ", "), fmt::join(fields.rightBy, ", "))};
    }
    std::vector<FieldFinder> finders;
    finders.reserve(by.size());
    for (const std::string& name : by) finders.emplace_back(env.id(), name);
    const auto foreignKeyOf = [finders, scratch = std::string{}](const Record& row) mutable {
      std::string foreign;
      for (FieldFinder& find : finders) appendKeyValue(foreign, find(row), scratch);
      return hasNoNull(foreign) ? std::optional{foreign} : std::nullopt;
    };
    const auto pairs = by.empty() ? rowsOf(left).leftJoin(rowsOf(right))
                                  : rowsOf(left).leftJoin(rowsOf(right), foreignKeyOf);
    Access::port(pairs).node().stateSettings =
        fmt::format("{}, {} joined {}", describeKey(key), type, describeKey(fields.by));
    const auto merge = [fields, *this](const std::string& own,
                                       auto& pair) -> std::optional<Record> {
      auto& [row, partner] = pair;
      if (partner && (!by.empty() || hasNoNull(own)))
        return fields.paired(std::move(row), std::move(*partner));
      return type == "left" ? std::optional{std::move(row)} : std::nullopt;
    };
    return changesOf(changeRows<Record>(pairs, "MapValuesProducer", merge), key);
  }
};
OSPREY_FIELDS(JoinChangelogs, by, type, prefix);

}  // namespace

void addChangelogJoin(Plugins& plugins) { plugins.addTransform<JoinChangelogs>("joinChangelogs"); }

}  // namespace osprey::detail::builtin
