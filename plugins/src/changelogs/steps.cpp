// The plugins that make a changelog of records, change its rows, and make records of it again.
#include <osprey/detail/kit/formats/json.hpp>

#include "changelogs/rows.hpp"
#include "decoding.hpp"
#include "lua/expression.hpp"

namespace osprey::detail::builtin {
namespace {

lua::Formats formatsFor(const Port& input, const ReadOptions& options) {
  return {{}, options, zoneOf(Records{input}, options)};
}

/// Reads the result as a boolean field is read. To Lua, `0` and `no` would be true.
bool flagOf(lua::Expression& test, const Record& record) {
  const std::string text = plainText(test.valueFor(record, nullptr));
  try {
    return !text.empty() && readBool(trimmed(text));
  } catch (DecodeError& error) {
    error.prependColumn("deleteWhen");
    error.value = text;
    throw;
  }
}

/// As in SQL, what is computed from a null is null. A left join gives such rows for a moment, even
/// if each row has a partner in the end.
Value valueOrNull(lua::Expression& expression, const Record& row) {
  try {
    return expression.valueFor(row, nullptr);
  } catch (const lua::NilError&) {
    return {};
  }
}

bool holds(lua::Expression& condition, const Record& row) {
  try {
    return condition.isTrueFor(row);
  } catch (const lua::NilError&) {
    return false;
  }
}

struct Latest {
  Names by{};
  std::optional<std::string> deleteWhen{};
  std::optional<bool> skipBadRecords{};

  static void describe(Description<Latest>& plugin) {
    plugin.help("Makes a changelog of each key's newest record");
    plugin.property(&Latest::by, "The fields of the key").required();
    plugin
        .property(&Latest::deleteWhen, "A Lua expression that is true if a record deletes its key")
        .check(lua::checkExpression);
    plugin.property(&Latest::skipBadRecords, "Count a record that cannot be used, and go on");
    plugin.output<Record>("badRecords", "What has no key, or deleteWhen fails for, with a message");
  }

  RowChanges build(PluginContext& env, const Records& records) const {
    const ReadOptions options = optionsOfStep({}, skipBadRecords, env.config());
    lua::Expression test{deleteWhen.value_or("false"), env.id(),
                         formatsFor(Access::port(records), options)};
    const Names tested = test.fields().value_or(Names{"retraction"});
    auto isDelete = [test, isGiven = deleteWhen.has_value()](const Record& record) mutable {
      return isGiven && flagOf(test, record);
    };
    const Rows rows =
        groupByFields(checkRecords(env, records, by, options, isDelete), by).latest(isDelete);
    Node& node = Access::port(rows).node();
    node.stateSettings = describeKey(by);
    node.time.handlesRetractions = std::ranges::count(tested, "retraction") > 0;
    node.time.storesPanes = node.time.needsWholePanes =
        std::ranges::count(by, "start") + std::ranges::count(by, "end") > 0;
    return changesOf(rows, by);
  }
};
OSPREY_FIELDS(Latest, by, deleteWhen, skipBadRecords);

struct RowMapper {
  std::optional<lua::Expression> where{};
  Names computed{};
  std::vector<lua::Expression> expressions{};
  std::vector<FieldFinder> kept{};
  std::vector<Value> values{};
  RecordBuilder builder{};

  bool operator()(const std::string& /*key*/, Record& row) {
    if (where && !holds(*where, row)) return false;
    values.clear();
    for (lua::Expression& expression : expressions) values.push_back(valueOrNull(expression, row));
    if (!values.empty()) setFields(row, computed, values, builder);
    if (kept.empty()) return true;
    builder.start();
    for (FieldFinder& find : kept) builder.add(find.name(), find(row));
    builder.finish(row);
    return true;
  }
};

struct MapValues {
  std::optional<std::string> where{};
  NameMap compute{};
  Names select{};
  std::optional<bool> skipBadRecords{};

  static void describe(Description<MapValues>& plugin) {
    plugin.help("Filters the rows of a changelog, and computes and selects their fields");
    plugin.property(&MapValues::where, "First, keep the rows for which this Lua expression is true")
        .check(lua::checkExpression);
    plugin.property(&MapValues::compute, "Then, from a field to its expression")
        .check([](const NameMap& given) {
          for (const auto& [name, expression] : given) lua::checkExpression(expression);
        });
    plugin.property(&MapValues::select, "Last, keep only these fields");
    plugin.property(&MapValues::skipBadRecords, "Leave out a row that cannot be used, and go on");
  }

  RowChanges build(PluginContext& env, const RowChanges& changes) const {
    if (!where && compute.empty() && select.empty())
      throw UsageError{"give where, compute or select"};
    const ReadOptions options = optionsOfStep({}, skipBadRecords, env.config());
    const auto formats = formatsFor(Access::port(changes), options);
    RowMapper mapper;
    if (where) mapper.where.emplace(*where, env.id(), formats);
    for (const auto& [name, text] : compute) {
      mapper.computed.push_back(name);
      mapper.expressions.emplace_back(text, env.id(), formats);
    }
    for (const std::string& name : select) {
      if (std::ranges::count(mapper.kept, name, &FieldFinder::name) == 0)
        mapper.kept.emplace_back(env.id(), name);
    }
    return changesOf(changeEachRow(rowsOf(changes), mapper, options), keyFieldsOf(changes));
  }
};
OSPREY_FIELDS(MapValues, where, compute, select, skipBadRecords);

struct Updates {
  std::string change = "change";
  std::optional<std::string> before{};

  static void describe(Description<Updates>& plugin) {
    plugin.help("Gives a record for each change to a changelog");
    plugin.property(&Updates::change, "The field that says insert, update or delete");
    plugin.property(&Updates::before, "A field for the old row, as an object");
  }

  Records build(Environment& /*env*/, const RowChanges& changes) const {
    return updatesOf(changes).map([*this](Update<std::string, Record> update) {
      std::string old;
      if (before && update.before) appendJson(old, schemaOf<Record>(), &*update.before);
      const std::string_view kind = !update.before ? "insert" : update.after ? "update" : "delete";
      Record row = std::move(update.after ? update.after : update.before).value_or(Record{});
      put(row, change, Value::ofText(Value::Kind::Text, kind));
      if (before)
        put(row, *before, old.empty() ? Value{} : Value::ofText(Value::Kind::Nested, old));
      return row;
    });
  }

  static void put(Record& row, const std::string& name, const Value& value) {
    if (RecordAccess::names(row).find(name))
      throw Error{"a row already has the field '" + name + "': give change or before another name"};
    RecordAccess::put(row, name, value);
  }
};
OSPREY_FIELDS(Updates, change, before);

struct Snapshot {
  static void describe(Description<Snapshot>& plugin) {
    plugin.help("Gives the rows of a changelog at the end of the input");
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): a plugin's is not static
  Records build(Environment& /*env*/, const RowChanges& changes) const {
    const auto rows = rowsOf(changes).snapshot();
    Access::port(rows).node().stateSettings = describeKey(keyFieldsOf(changes));
    return rows.map([](KeyValue<std::string, Record> row) { return std::move(row.value); });
  }
};

}  // namespace

void addChangelogSteps(Plugins& plugins) {
  plugins.addTransform<Latest>("latest").addTransform<MapValues>("mapValues");
  plugins.addTransform<Updates>("updates").addTransform<Snapshot>("snapshot");
}

}  // namespace osprey::detail::builtin
