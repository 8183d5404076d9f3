// The plugins that write tables and look records up. They store keys and values in the same text
// form as a typed table, so each can read what the other has written.
#include <osprey/detail/kit/formats/json.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/kit/decode_error.hpp>
#include <osprey/tables.hpp>

#include "changelogs/rows.hpp"
#include "decoding.hpp"
#include "fields.hpp"

namespace osprey::detail::builtin {
namespace {

std::string jsonOf(const Record& record) {
  std::string text;
  appendJson(text, schemaOf<Record>(), &record);
  return text;
}

/// How the values of a key are spelt in a table.
enum class KeySpelling : std::uint8_t {
  /// Text stays as it is, and any other value is canonical. So `20.0` in a CSV file is `20`.
  Stored,
  Canonical,
  AsWritten,
};

/// The text that a table stores for these fields: the plain text of one, or a JSON object of
/// several.
std::string storedText(const Record& record, const Names& fields, KeySpelling spelling) {
  Record some;
  std::string scratch;
  for (const std::string& name : fields) {
    Value value = requireField(record, name);
    const bool isBare = value.kind == Value::Kind::Cell || value.kind == Value::Kind::Number;
    if (spelling == KeySpelling::Canonical || (spelling == KeySpelling::Stored && isBare))
      value = canonicalValue(value, scratch);
    if (fields.size() == 1) return plainText(value);
    RecordAccess::put(some, name, value);
  }
  return jsonOf(some);
}

ValueFormat formatOfTimes(const Port& input, const Config& config) {
  ValueFormat format = optionsOfStep({}, {}, config);
  format.timeZone = zoneOf(Records{input}, format);
  return format;
}

struct WriteTable {
  std::string table{};
  Names by{};
  Names value{};
  bool atLeastOnce = false;

  static void describe(Description<WriteTable>& plugin) {
    plugin.help("Keeps the latest record of each key in a table");
    plugin.property(&WriteTable::table, "Its name").required();
    plugin.property(&WriteTable::by, "The fields of the key").required();
    plugin.property(&WriteTable::value, "The fields of the value, if not all");
    plugin.property(&WriteTable::atLeastOnce, "Write at once, and not at the next checkpoint");
    plugin.table(&WriteTable::table);
  }

  StreamConsumer build(Environment& env, const Records& records) const {
    const auto entryOf = [*this](const Record& record) {
      return KeyValue{
          storedText(record, by, KeySpelling::Stored),
          value.empty() ? jsonOf(record) : storedText(record, value, KeySpelling::AsWritten)};
    };
    return records.map(entryOf).to(
        TableSink{table, TableFields{by, value, formatOfTimes(Access::port(records), env.config())}}
            .atLeastOnce(atLeastOnce));
  }
};
OSPREY_FIELDS(WriteTable, table, by, value, atLeastOnce);

struct UpsertTable {
  std::string table{};
  Names value{};
  bool atLeastOnce = false;

  static void describe(Description<UpsertTable>& plugin) {
    plugin.help("Keeps a table equal to a changelog");
    plugin.property(&UpsertTable::table, "Its name").required();
    plugin.property(&UpsertTable::value, "The fields of the value, if not all");
    plugin.property(&UpsertTable::atLeastOnce, "Write at once, and not at the next checkpoint");
    plugin.table(&UpsertTable::table);
  }

  StreamConsumer build(Environment& env, const RowChanges& changes) const {
    const auto entryOf = [*this,
                          by = keyFieldsOf(changes)](const Update<std::string, Record>& update) {
      const Record key = recordOfKey(by, update.key);
      Upsert<std::string, std::string> entry{
          isNullKey(key) ? std::string{nullKey} : storedText(key, by, KeySpelling::Stored), {}};
      if (const std::optional<Record>& row = update.after)
        entry.value =
            value.empty() ? jsonOf(*row) : storedText(*row, value, KeySpelling::AsWritten);
      return entry;
    };
    return byKey(updatesOf(changes).map(entryOf))
        .to(TableSink{table, TableFields{keyFieldsOf(changes), value,
                                         formatOfTimes(Access::port(changes), env.config())}}
                .atLeastOnce(atLeastOnce));
  }
};
OSPREY_FIELDS(UpsertTable, table, value, atLeastOnce);

struct LookUp {
  std::string table{};
  Names by{};
  std::optional<std::string> as{};
  std::string type = "text";
  std::string missing = "keep";
  Duration refreshEvery = 10s;

  static void describe(Description<LookUp>& plugin) {
    plugin.help("Adds to each record what a table has for its key");
    plugin.property(&LookUp::table, "Its name").required();
    plugin.property(&LookUp::by, "The fields of the key").required();
    plugin.property(&LookUp::as, "The field for the value, unless that is a JSON object of fields");
    plugin.property(&LookUp::type, "With as: text, integer, number, boolean, time or duration")
        .check(fieldTypeNamed);
    plugin.property(&LookUp::missing, "For a record whose key is not there")
        .oneOf({"keep", "drop"});
    plugin.property(&LookUp::refreshEvery, "How old an answer may be").atLeast(0s);
    plugin.table(&LookUp::table);
  }

  Records build(Environment& env, const Records& records) const;
};
OSPREY_FIELDS(LookUp, table, by, as, type, missing, refreshEvery);

class LookUpBolt {
 public:
  explicit LookUpBolt(const LookUp& properties)
      : properties_{properties},
        cache_{{properties.table,
                TableFields{properties.by, properties.as ? Names{*properties.as} : Names{}}},
               properties.refreshEvery} {}

  void configure(Configurer& configurer) { configurer.kind("LookUpProducer").uses(cache_); }
  void setup(const TaskContext& /*task*/) { decoder_ = jsonDecoder(schemaOf<Record>(), options_); }

  void process(Record&& record, Collector<Record>& out) {
    const std::string key = storedText(record, properties_.by, KeySpelling::Stored);
    std::optional<std::string> value = cache_.get(key);
    // The table may have been written from another format, or by a program.
    for (const KeySpelling spelling : {KeySpelling::Canonical, KeySpelling::AsWritten}) {
      if (value) break;
      if (const std::string other = storedText(record, properties_.by, spelling); other != key)
        value = cache_.get(other);
    }
    mayWarn_ &= !value;
    if (mayWarn_ && ++missesFromStart_ == 1000) finish(out);
    if (!value && properties_.missing == "drop") return;
    try {
      add(record, value);
    } catch (const DecodeError& error) {
      throw Error{
          fmt::format("cannot read the value of {} in the table '{}': {}{}", quoteForMessage(key),
                      properties_.table, error.describe(),
                      properties_.as ? "" : ". If it is one value, name its field with as")};
    }
    out.push(std::move(record));
  }

  /// Warns if no key has been found. A misspelt table name causes no error, since it just creates
  /// an empty table.
  void finish(Collector<Record>& /*out*/) {
    if (std::exchange(mayWarn_, false) && missesFromStart_ > 0)
      logWarning(fmt::format("the table '{}' has none of the first {} keys that were looked up",
                             properties_.table, missesFromStart_));
  }

 private:
  void add(Record& record, const std::optional<std::string>& value) {
    if (properties_.as) {
      const Value field = value && (!value->empty() || type_ == FieldType::Text)
                              ? reader_.read(*value, type_)
                              : Value{};
      setFields(record, {&*properties_.as, 1}, {&field, 1}, builder_);
    } else if (Record found; value && decoder_->decode(*value, &found)) {
      setFields(record, namesOf(found), valuesOf(found), builder_);
    }
  }

  LookUp properties_;
  TableCache<std::string, std::string> cache_;
  FieldType type_ = fieldTypeNamed(properties_.type);
  ReadOptions options_;
  TypedTextReader reader_{options_};
  RecordBuilder builder_;
  std::uint64_t missesFromStart_ = 0;
  bool mayWarn_ = true;
  std::shared_ptr<Decoder> decoder_;  // made by `setup`, so each task has its own
};

Records LookUp::build(Environment& /*env*/, const Records& records) const {
  return usingFields(records.transform<Record>(LookUpBolt{*this}),
                     {.reads = by, .replaces = as ? Names{*as} : Names{}});
}

}  // namespace

void addTables(Plugins& plugins) {
  plugins.addTransform<LookUp>("lookUp").addSink<WriteTable>("writeTable");
  plugins.addSink<UpsertTable>("upsertTable");
}

}  // namespace osprey::detail::builtin
