#include "postgres/layout.hpp"

#include <fmt/ranges.h>

#include <osprey/detail/values/text.hpp>
#include <set>

namespace osprey::detail::postgres {
namespace {

using Kind = Schema::Kind;

bool hasColumnsOfItsOwn(const Schema& schema) {
  constexpr std::size_t longestTuple = 8;
  return schema.kind == Kind::Struct ||
         (schema.kind == Kind::Tuple && schema.children.size() <= longestTuple);
}

/// Such as `window_start`. The fields of a whole struct have just their own names, and the parts of
/// a whole tuple have names such as `value_0`.
std::string nameOfPart(const Schema& whole, std::size_t index, const std::string& outer,
                       bool isRoot) {
  const std::string_view member = whole.children[index].name;
  if (member.empty()) return fmt::format("{}_{}", outer, index);
  return isRoot ? std::string{member} : fmt::format("{}_{}", outer, member);
}

std::string typeOfInteger(const Schema& schema) {
  if (!schema.names.empty()) return "text";
  if (schema.maximum <= std::numeric_limits<std::int16_t>::max()) return "smallint";
  if (schema.maximum <= std::numeric_limits<std::int32_t>::max()) return "integer";
  return schema.maximum <= std::numeric_limits<std::int64_t>::max() ? "bigint" : "numeric(20)";
}

std::string typeFor(const Schema& schema) {
  // clang-format off
  switch (schema.kind) {
    case Kind::Bool: return "boolean";
    case Kind::Integer: return typeOfInteger(schema);
    case Kind::Float: return "real";
    case Kind::Double: return "double precision";
    case Kind::Text: case Kind::Custom: return schema.isNumber ? "numeric" : "text";
    case Kind::Time: return std::string{Duration{schema.tick} >= std::chrono::days{1} ? "date" : timeType};
    case Kind::IntegerDuration: case Kind::RealDuration: return "interval";
    case Kind::Optional: return typeFor(schema.child(0));
    case Kind::List: return schema.child(0).kind <= Kind::Text ? typeFor(schema.child(0)) + "[]" : "jsonb";
    default: return "jsonb";
  }
  // clang-format on
}

void addColumns(const Schema& schema, const Column& outer, bool isRoot,
                std::vector<Column>& columns) {
  if (!hasColumnsOfItsOwn(schema)) {
    if (std::ranges::count(columns, outer.name, &Column::name) == 0)
      columns.push_back({outer.name, typeFor(schema), outer.isKey, schema.kind == Kind::Optional});
    return;
  }
  for (std::size_t index = 0; index < schema.children.size(); ++index)
    addColumns(schema.child(index),
               {nameOfPart(schema, index, outer.name, isRoot), {}, outer.isKey}, false, columns);
}

class Binder {
 public:
  explicit Binder(const Catalog& catalog) : catalog_{&catalog} {}

  /// `fields` is set for records, and has their names if those are known.
  Binding bindWhole(const Schema& schema, const std::vector<std::string>* fields, bool isKey) {
    const std::string name = fields != nullptr && fields->size() == 1 ? fields->front()
                             : isKey                                  ? "key"
                                                                      : "value";
    if (fields != nullptr && fields->size() != 1) return bindFields(*fields);
    if (fields == nullptr && hasColumnsOfItsOwn(schema)) return bindParts(schema, name, true);
    Binding whole{.schema = fields != nullptr ? nullptr : &schema, .isPlain = schema.isScalar()};
    whole.column = catalog_->find(name);
    const std::vector<Column>& all = catalog_->columns();
    if (whole.column) return whole;
    // A value may be read from the only column, but a field is written only to its own.
    if (std::ranges::count(all, isKey, &Column::isKey) == 1)
      whole.column = std::ranges::find(all, isKey, &Column::isKey) - all.begin();
    if (!whole.column || (fields != nullptr && !isKey)) missing = name;
    return whole;
  }

  std::string missing;

 private:
  Binding bindParts(const Schema& schema, const std::string& name, bool isRoot) {
    Binding whole{.schema = &schema};
    for (std::size_t index = 0; index < schema.children.size(); ++index) {
      const Schema& child = schema.child(index);
      const std::string own = nameOfPart(schema, index, name, isRoot);
      Binding part{.schema = &child, .column = catalog_->find(own)};
      // An existing table may have one column of JSON for a struct within another.
      if (hasColumnsOfItsOwn(child) &&
          (!part.column || !catalog_->columns()[*part.column].type.starts_with("json"))) {
        part = bindParts(child, own, false);
      } else if (!part.column) {
        missing = own;
      }
      whole.parts.emplace_back(std::move(part)).member = schema.children[index].name;
    }
    return whole;
  }

  /// With no names, a record has a field for each column.
  Binding bindFields(const std::vector<std::string>& names) {
    Binding whole;
    for (const std::string& name : names) {
      whole.parts.push_back({name, nullptr, catalog_->find(name)});
      if (!whole.parts.back().column) missing = name;
    }
    for (std::size_t index = 0; names.empty() && index < catalog_->columns().size(); ++index) {
      if (const Column& column = catalog_->columns()[index]; !column.isKey)
        whole.parts.push_back({column.name, nullptr, index});
    }
    return whole;
  }

  const Catalog* catalog_;
};

}  // namespace

std::vector<Column> columnsFor(const TableShape& shape) {
  std::vector<Column> columns;
  addColumns(*shape.key, {"key", {}, true}, true, columns);
  addColumns(*shape.value, {"value", {}, false}, true, columns);
  return columns;
}

std::vector<std::string> keyNamesOf(const TableShape& shape) {
  if (shape.fields) return shape.fields->key;
  std::vector<std::string> names;
  for (const Column& column : columnsFor(shape)) {
    if (column.isKey) names.push_back(column.name);
  }
  return names;
}

Layout layoutOf(const TableShape& shape, const Catalog& catalog, const Client& client) {
  Binder binder{catalog};
  Binding key = binder.bindWhole(*shape.key, shape.fields ? &shape.fields->key : nullptr, true);
  std::vector<std::string> keyNames;
  std::set<std::size_t> keyColumns;
  for (std::size_t index = 0; const Column& column : catalog.columns()) {
    if (column.isKey) {
      keyNames.push_back(column.name);
      keyColumns.insert(index);
    }
    ++index;
  }
  const std::vector<std::size_t> used = columnsOf(key);
  if (!binder.missing.empty() || !std::ranges::is_permutation(used, keyColumns)) {
    throw client.failure(fmt::format(
        "its key is ({}), and the job's key has other fields{}", fmt::join(keyNames, ", "),
        binder.missing.empty() ? "" : ", such as " + quoteForMessage(binder.missing)));
  }
  Binding value =
      binder.bindWhole(*shape.value, shape.fields ? &shape.fields->value : nullptr, false);
  return {std::move(key), std::move(value), binder.missing};
}

std::vector<std::size_t> columnsOf(const Binding& binding) {
  std::vector<std::size_t> all;
  if (binding.column) all.push_back(*binding.column);
  for (const Binding& part : binding.parts)
    std::ranges::copy(columnsOf(part), std::back_inserter(all));
  return all;
}

}  // namespace osprey::detail::postgres
