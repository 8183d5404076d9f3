#include "datum/datum_writer.hpp"

#include <osprey/detail/dsl/fields/field_names.hpp>
#include <osprey/detail/dsl/fields/value_text.hpp>
#include <osprey/detail/kit/scalar_schemas.hpp>
#include <osprey/detail/kit/scalars.hpp>
#include <osprey/dsl/record.hpp>

#include "datum/datum_text.hpp"

namespace osprey::detail {

const Datum& DatumWriter::write(const Schema& schema, const void* value) {
  tree_.clear();
  add(schema, value, {});
  return tree_.root();
}

void DatumWriter::add(const Schema& schema, const void* value, std::string_view name) {
  if (schema.isScalar()) {
    Datum datum = scalarOf(schema, value);
    datum.name = name;
    return tree_.add(datum);
  }
  if (schema.kind == Schema::Kind::Optional) {
    const void* held = schema.find(value, 0);
    return held != nullptr ? add(schema.child(0), held, name) : tree_.add({.name = name});
  }
  const DataKind kind = kindOfComposite(schema);
  if (kind != DataKind::Bytes)
    return tree_.addParent({.kind = kind, .name = name}, [&] { addChildren(schema, value, kind); });
  std::string bytes;
  schema.forEach(value, [&](const void* byte, const void* /*second*/) {
    bytes += static_cast<char>(schema.child(0).get(byte).integer);
  });
  tree_.add({.kind = kind, .text = tree_.keep(std::move(bytes)), .name = name});
}

void DatumWriter::addChildren(const Schema& schema, const void* value, DataKind kind) {
  if (schema.kind == Schema::Kind::Record) {
    const auto& record = as<Record>(value);
    auto name = RecordAccess::names(record).all().begin();
    for (const Value& field : RecordAccess::values(record)) addField(field, *name++);
    return;
  }
  if (schema.forEach != nullptr) {
    return schema.forEach(value, [&](const void* first, const void* second) {
      if (second == nullptr) return add(schema.child(0), first, {});
      if (kind == DataKind::Map)
        return add(schema.child(1), second, tree_.keep(textOf(scalarOf(schema.child(0), first))));
      tree_.addParent({DataKind::Struct}, [&] {
        add(schema.child(0), first, "_0");
        add(schema.child(1), second, "_1");
      });
    });
  }
  for (std::size_t i = 0; i < schema.children.size(); ++i) {
    const void* child = schema.find(value, i);
    const bool isNamed = schema.kind == Schema::Kind::Struct;
    if (child == nullptr || (isNamed && schema.child(i).holdsNothing())) continue;
    add(schema.child(i), child, isNamed ? schema.children[i].name : tree_.keep(positionalName(i)));
  }
}

Datum DatumWriter::scalarOf(const Schema& schema, const void* value) {
  using Kind = Schema::Kind;
  const Scalar scalar = schema.get(value);
  const Int128 span = scalar.integer * schema.tick;
  // clang-format off
  switch (schema.kind) {
    case Kind::Bool: return {.kind = DataKind::Bool, .integer = scalar.integer};
    case Kind::Float: return {.kind = DataKind::Float, .real = scalar.real};
    case Kind::Double: return {.kind = DataKind::Double, .real = scalar.real};
    case Kind::Time: return {.kind = schema.tick % nanosecondsInDay == 0 ? DataKind::Date : DataKind::Time, .integer = span};
    case Kind::IntegerDuration: return {.kind = DataKind::Duration, .integer = span};
    default: break;
  }
  // clang-format on
  if (schema.kind == Kind::Integer && schema.names.empty())
    return {.kind = DataKind::Integer, .integer = scalar.integer};
  if (schema.kind == Kind::Text && !schema.isCharArray())
    return {.kind = DataKind::Text, .mayBeBytes = true, .text = scalar.text};
  std::string text;
  appendScalarText(text, schema, scalar);
  return {.kind = DataKind::Text, .text = tree_.keep(std::move(text))};
}

void DatumWriter::addField(const Value& value, std::string_view name) {
  using Kind = Value::Kind;
  Datum datum{.format = value.isAsWritten() ? value.format : FormatId{}, .name = name};
  const auto set = [&](DataKind kind, Int128 integer) {
    datum.kind = kind;
    datum.integer = integer;
  };
  std::string scratch;
  // clang-format off
  switch (value.kind) {
    case Kind::Null: case Kind::NullCell: break;
    case Kind::Bool: set(DataKind::Bool, value.integer); break;
    case Kind::Integer: set(DataKind::Integer, value.integer); break;
    case Kind::Unsigned: set(DataKind::Integer, static_cast<std::uint64_t>(value.integer)); break;
    case Kind::Time: set(DataKind::Time, value.integer); break;
    case Kind::Duration: set(DataKind::Duration, value.integer); break;
    // clang-format on
    case Kind::Real:
      datum.kind = DataKind::Double;
      datum.real = value.real;
      break;
    case Kind::Nested: {
      const std::size_t index = tree_.size();
      addJson(tree_, tokens_.parse(value.text()), name);
      tree_[index].format = value.format;
      return;
    }
    default:
      if (value.kind == Kind::Cell && (value.text() == "true" || value.text() == "false")) {
        set(DataKind::Bool, value.text() == "true" ? 1 : 0);
        break;
      }
      const Value typed = numberIfCellIsOne(value, scratch);
      datum.isLiteral = typed.kind == Kind::Number;
      datum.kind = datum.isLiteral ? DataKind::Decimal : DataKind::Text;
      datum.text = plainText(typed, scratch);
      if (datum.text.data() == scratch.data()) datum.text = tree_.keep(std::move(scratch));
  }
  tree_.add(datum);
}

}  // namespace osprey::detail
