#include "debezium.hpp"

#include "datum/datum_text.hpp"

namespace osprey::detail {
namespace {

/// PostgreSQL does not log a large value that an update has left as it was, and Debezium then sends
/// this in its place.
bool isUnavailable(const Datum& column) {
  return std::any_of(&column, &column + column.length, [](const Datum& part) {
    return part.text == "__debezium_unavailable_value" ||
           part.name == "__debezium_unavailable_value";
  });
}

}  // namespace

const Datum* rowAfter(const Datum& event) {
  const Datum* const operation = event.find("op");
  if (event.isNull()) return nullptr;
  if (operation == nullptr) {
    throw DecodeError{
        "it has no member op, so it is not a Debezium event. If the connector flattens its events, "
        "read the topic as a plain changelog"};
  }
  const std::string_view code = operation->text;
  if (code == "d") return nullptr;
  if (code == "t") throw DecodeError{"it truncates the table, which a changelog cannot follow"};
  if (code != "c" && code != "r" && code != "u")
    throw DecodeError{"its op is {}, and not c, r, u or d", quoteForMessage(code)};
  const Datum* const row = event.find("after");
  if (row == nullptr || row->isNull()) throw DecodeError{"it has no row in its member after"};
  return row;
}

void readRow(const Datum& row, DatumReader& reader, const Schema& schema, void* value) {
  for (const Datum& column : row) {
    if (!isUnavailable(column) || !reader.uses(column.name, schema)) continue;
    withinField(column.name, [] {
      throw DecodeError{
          "the database has not sent this large value, which the update did not change: give the "
          "table REPLICA IDENTITY FULL"};
    });
  }
  reader.read(row, schema, value);
}

void readColumnsOfKey(const Datum& key, DatumReader& reader, const Schema& schema, void* value) {
  if (key.hasMembers() && key.size() == 1 && schema.isScalar())
    return reader.read(*key.begin(), schema, value);
  if (key.hasMembers() && schema.isScalar() && schema.kind != Schema::Kind::Text)
    throw DecodeError{"it has {} columns, so its type must be a struct", key.size()};
  for (const Datum& column : key) {
    if (!reader.uses(column.name, schema))
      throw DecodeError{"the key's type has no field {}", quoteForMessage(column.name)};
  }
  reader.read(key, schema, value);
}

}  // namespace osprey::detail
