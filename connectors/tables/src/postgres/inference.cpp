#include "postgres/inference.hpp"

#include <osprey/detail/values/times.hpp>

#include "postgres/cells.hpp"

namespace osprey::detail::postgres {
namespace {

/// Returns an empty text for a value that any of the types can hold.
std::string_view typeOfValue(const JsonToken& value) {
  if (value.is("null")) return {};
  if (value.kind <= JsonToken::Kind::Array) return "jsonb";
  if (value.is("true") || value.is("false")) return "boolean";
  if (!value.isString()) return "numeric";
  const std::optional<Int128> time =
      value.text.ends_with('Z') ? parseIsoTime(value.text) : std::nullopt;
  return time ? timeType : "text";
}

bool holds(std::string_view type, std::string_view wanted) {
  return wanted.empty() || type == wanted || type == "text" || type == "jsonb";
}

class ColumnFinder {
 public:
  void add(const std::vector<std::string>& fields, const std::string& text, bool isKey) {
    if (fields.size() == 1)
      return note(fields.front(), tokens_.parse(json_ = jsonOfField(text, isKey)), isKey);
    tokens_.parse(text).forEachMember([&](const JsonToken& name, const JsonToken& value) {
      note(name.string(json_), value, isKey);
    });
  }

  std::vector<Column> columns;

 private:
  void note(std::string_view name, const JsonToken& value, bool isKey) {
    auto column = std::ranges::find(columns, name, &Column::name);
    if (column == columns.end()) column = columns.insert(column, {std::string{name}, {}, isKey});
    if (column->isKey && !isKey) return;
    const std::string_view wanted = typeOfValue(value);
    if (!holds(column->type, wanted)) column->type = column->type.empty() ? wanted : "text";
  }

  JsonTokens tokens_;
  std::string json_;
};

bool fits(const Catalog& catalog, const Column& wanted) {
  const std::optional<std::size_t> index = catalog.find(wanted.name);
  return index ? holds(catalog.columns()[*index].type, wanted.type) : wanted.type.empty();
}

}  // namespace

void fitColumns(Catalog& catalog, const TableFields& fields, const Changes& changes) {
  if (!catalog.columns().empty() && !catalog.isInferred()) return;
  ColumnFinder finder;
  for (const auto& [key, value] : changes) {
    finder.add(fields.key, key, true);
    if (value) finder.add(fields.value, *value, false);
  }
  // A field that has only been null gets its column later, when its type is known.
  for (Column& column : finder.columns) {
    if (column.isKey && column.type.empty() && catalog.columns().empty()) column.type = "text";
  }
  std::erase_if(finder.columns, [](const Column& column) { return column.type.empty(); });
  if (std::ranges::all_of(finder.columns, std::bind_front(fits, std::cref(catalog)))) return;
  catalog.lock();
  if (catalog.columns().empty()) catalog.create(finder.columns, true);
  for (const Column& wanted : finder.columns) {
    if (!catalog.isInferred() || fits(catalog, wanted)) continue;
    const std::optional<std::size_t> index = catalog.find(wanted.name);
    index ? catalog.changeToText(Column{catalog.columns()[*index]}) : catalog.add(wanted);
  }
}

}  // namespace osprey::detail::postgres
