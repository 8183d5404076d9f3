#include "datum/datum_reader.hpp"

#include <osprey/detail/kit/read_options.hpp>
#include <osprey/detail/kit/scalar_schemas.hpp>

#include "datum/datum_text.hpp"

namespace osprey::detail {
namespace {

/// Whether a value needs no conversion for the type.
bool isOfKind(const Datum& datum, const Schema& schema) {
  using Kind = Schema::Kind;
  // clang-format off
  switch (datum.kind) {
    case DataKind::Null: return schema.kind == Kind::Optional || schema.holdsNothing();
    case DataKind::Bool: return schema.kind == Kind::Bool;
    case DataKind::Integer: return schema.kind == Kind::Integer;
    case DataKind::Float: return schema.kind == Kind::Float || schema.kind == Kind::Double;
    case DataKind::Double: case DataKind::Decimal: return schema.kind == Kind::Double;
    case DataKind::Text: case DataKind::Bytes: return schema.kind == Kind::Text;
    case DataKind::Date: case DataKind::Time: case DataKind::LocalTime: return schema.kind == Kind::Time;
    case DataKind::TimeOfDay: case DataKind::Duration: return schema.kind == Kind::IntegerDuration;
    default: return !schema.isScalar();
  }
  // clang-format on
}

/// Whether a struct's member has been given an initial value other than zero or empty.
bool hasInitialValue(const Schema& schema, const void* value) {
  if (schema.kind == Schema::Kind::Optional || schema.holdsNothing()) return true;
  if (!schema.isScalar()) return false;
  const Scalar initial = schema.get(value);
  return initial.integer != 0 || initial.real != 0 || !initial.text.empty();
}

std::string_view firstPartOf(std::string_view dotted) { return dotted.substr(0, dotted.find('.')); }

}  // namespace

ValueFormat formatOfTypedValues(ValueFormat options) {
  options.decimalMark = '.';
  return options;
}

DatumReader::DatumReader(const ReadOptions& options, PreviousTimes& previous)
    : options_{&options},
      previous_{&previous},
      format_{idOfFormat(options)},
      strings_{options, previous},
      numbers_{formatOfTypedValues(options), timesOfNumbers_},
      localTimes_{options} {}

void DatumReader::read(const Datum& root, const Schema& schema, void* value) {
  strings_.startRecord();
  numbers_.startRecord();
  field_ = 0;
  readAny(root, schema, value, true);
}

bool DatumReader::uses(std::string_view name, const Schema& schema) const {
  name = renamed(name);
  if (schema.kind == Schema::Kind::Struct) {
    return std::ranges::any_of(
        schema.children, [&](const Schema::Child& each) { return sameName(each.name, name); });
  }
  return schema.kind != Schema::Kind::Record || !options_->usedFields ||
         std::ranges::any_of(*options_->usedFields, [&](std::string_view used) {
           return sameName(firstPartOf(used), firstPartOf(name));
         });
}

void DatumReader::readAny(const Datum& datum, const Schema& schema, void* value, bool isRoot) {
  using Kind = Schema::Kind;
  if (schema.kind == Kind::Optional) {
    if (datum.isNull()) return schema.clear(value);
    return readAny(datum, schema.child(0), schema.emplace(value, 0), isRoot);
  }
  if (schema.kind == Kind::Variant) return readVariant(datum, schema, value);
  if (schema.holdsNothing()) return;
  if (datum.isNull()) throw DecodeError{"is null, which only a std::optional field may be"};
  if (schema.isScalar()) return readScalar(datum, schema, value);
  if (datum.kind != DataKind::Text) return readComposite(datum, schema, value, isRoot);
  JsonTokens tokens;
  DatumTree parsed{options_->maxDepth};
  addJson(parsed, tokens.parse(datum.text, options_->maxDepth));
  readComposite(parsed.root(), schema, value, isRoot);
}

void DatumReader::readScalar(const Datum& datum, const Schema& schema, void* value) {
  if (datum.kind == DataKind::Text) {
    if (!options_->anyBytes) requireUtf8(datum.text);
    return strings_.read(datum.text, schema, value, field_);
  }
  if (datum.kind == DataKind::LocalTime && options_->timeZone)
    return strings_.read(textOf(datum), schema, value, field_);
  if (isOfKind(datum, schema) && datum.kind != DataKind::Decimal) {
    if (datum.kind == DataKind::Bytes) return setText(datum.text, schema, value);
    Int128 ticks = datum.integer;
    if (schema.tick != 1) {
      const bool roundsDown = schema.kind == Schema::Kind::Time && ticks % schema.tick < 0;
      ticks = (ticks / schema.tick) - (roundsDown ? 1 : 0);
    }
    if (ticks >= schema.minimum && ticks <= schema.maximum)
      return schema.set(value, {.integer = ticks, .real = datum.real});
  }
  numbers_.read(textOf(datum), schema, value);
}

void DatumReader::readComposite(const Datum& datum, const Schema& schema, void* value,
                                bool isRoot) {
  using Kind = Schema::Kind;
  if (schema.kind == Kind::Tuple) return readTuple(datum, schema, value);
  if (schema.kind == Kind::List || schema.kind == Kind::Map) return readItems(datum, schema, value);
  if (!datum.hasMembers()) throw DecodeError{"is not an object"};
  if (schema.kind == Kind::Struct) return readStruct(datum, schema, value, isRoot);
  readRecord(datum, as<Record>(value), isRoot);
}

void DatumReader::readStruct(const Datum& object, const Schema& schema, void* whole, bool isRoot) {
  const FieldHash outer = field_;
  for (std::size_t i = 0; i < schema.children.size(); ++i) {
    field_ = (outer * 1021) + i + 1;
    withinField(schema.children[i].name, [&] {
      void* const value = schema.emplace(whole, i);
      if (const Datum* member = findMember(object, schema, i, isRoot))
        return readAny(*member, schema.child(i), value);
      if (hasInitialValue(schema.child(i), value)) return;
      throw DecodeError{
          "the record has no such field: a std::optional may be left out, and rename gives "
          "another name"};
    });
  }
  field_ = outer;
}

const Datum* DatumReader::findMember(const Datum& object, const Schema& schema, std::size_t child,
                                     bool isRoot) const {
  const std::string_view name = schema.children[child].name;
  const auto meant = [&](const Datum& member) {
    return isRoot ? renamed(member.name) : member.name;
  };
  for (const Datum& member : object) {
    if (meant(member) == name) return &member;
  }
  for (const Datum& member : object) {
    if ((sameName(meant(member), name) ||
         (!member.alias.empty() && sameName(member.alias, name))) &&
        std::ranges::count(schema.children, meant(member), &Schema::Child::name) == 0)
      return &member;
  }
  return nullptr;
}

std::string_view DatumReader::renamed(std::string_view name) const {
  return options_->renames.empty() ? name : renamedMember(name, *options_);
}

void DatumReader::readTuple(const Datum& parts, const Schema& schema, void* tuple) {
  if (parts.size() != schema.children.size())
    throw DecodeError{"does not have {} items", schema.children.size()};
  for (std::size_t i = 0; const Datum& part : parts) {
    withinField(i, [&] { readAny(part, schema.child(i), schema.emplace(tuple, i)); });
    ++i;
  }
}

/// Takes a variant as `DatumWriter` writes it, or else the first alternative that fits the value.
void DatumReader::readVariant(const Datum& datum, const Schema& schema, void* variant) {
  const std::size_t count = schema.children.size();
  for (std::size_t i = 0; i < count; ++i) {
    if (const Datum* held = datum.find(positionalName(i)); held != nullptr && !held->isNull())
      return readAny(*held, schema.child(i), schema.emplace(variant, i));
  }
  for (const bool converts : {false, true}) {
    for (std::size_t i = 0; i < count; ++i) {
      const Schema& alternative = schema.child(i);
      if (isOfKind(datum, alternative) == converts ||
          (alternative.holdsNothing() && !datum.isNull()))
        continue;
      try {
        return readAny(datum, alternative, schema.emplace(variant, i));
      } catch (const DecodeError&) {
        continue;
      }
    }
  }
  throw DecodeError{"fits no alternative of the variant"};
}

void DatumReader::readItems(const Datum& items, const Schema& schema, void* container) {
  schema.clear(container);
  if (items.kind == DataKind::Bytes && kindOfComposite(schema) == DataKind::Bytes) {
    for (const char byte : items.text) {
      schema.add(container, [&](void* element, void* /*second*/) {
        schema.child(0).set(element, {static_cast<unsigned char>(byte)});
      });
    }
    return;
  }
  const bool isMap = schema.kind == Schema::Kind::Map;
  if (items.isScalar() || (items.hasMembers() && !isMap))
    throw DecodeError{"is not a {}", isMap ? "map" : "list"};
  for (std::size_t i = 0; const Datum& item : items) {
    const auto fill = [&](void* first, void* second) {
      if (!isMap) return readAny(item, schema.child(0), first);
      if (items.hasMembers()) {
        readAny({.kind = DataKind::Text, .text = item.name}, schema.child(0), first);
        return readAny(item, schema.child(1), second);
      }
      if (item.size() != 2) throw DecodeError{"is not a key and a value"};
      const Datum* const key = &item + 1;
      readAny(*key, schema.child(0), first);
      readAny(key[key->length], schema.child(1), second);
    };
    const auto add = [&] { schema.add(container, std::ref(fill)); };
    items.hasMembers() ? withinField(item.name, add) : withinField(i++, add);
  }
}

void DatumReader::readRecord(const Datum& object, Record& record, bool isRoot) {
  names_.clear();
  values_.clear();
  texts_.clear();
  for (const Datum& member : object) {
    const std::string_view name = names_.emplace_back(isRoot ? renamed(member.name) : member.name);
    withinField(name, [&] {
      const bool isText =
          isRoot && !options_->textFields.empty() && !member.isNull() && staysText(name, *options_);
      values_.push_back(isText
                            ? Value::ofText(Value::Kind::Text, texts_.emplace_back(textOf(member)))
                            : valueOf(member));
    });
  }
  const SharedNames& names = cache_.get(names_);
  if (isRoot) localTimes_.mark(*names, values_, *previous_);
  builder_.build(record, names, values_);
}

/// What a `Value` has no kind for is text, whose format keeps the declared type.
Value DatumReader::valueOf(const Datum& datum) {
  using Kind = Value::Kind;
  const auto narrow = static_cast<std::int64_t>(datum.integer);
  const bool fits = narrow == datum.integer;
  const FormatId format = datum.format != 0 ? datum.format : format_;
  switch (datum.kind) {
    case DataKind::Null:
      return datum.format == 0 ? Value{} : Value::ofText(Kind::NullCell, "", format);
    case DataKind::Bool:
      return Value::ofInteger(Kind::Bool, narrow);
    case DataKind::Integer:
      return Value::ofInteger(fits ? Kind::Integer : Kind::Unsigned, narrow);
    case DataKind::Double:
      return Value::ofReal(datum.real);
    case DataKind::Text:
      if (!options_->anyBytes) requireUtf8(datum.text);
      return Value::ofText(datum.isLiteral ? Kind::Cell : Kind::String, datum.text, format_);
    case DataKind::Time:
    case DataKind::Duration:
      if (fits)
        return Value::ofInteger(datum.kind == DataKind::Time ? Kind::Time : Kind::Duration, narrow);
      break;
    default:
      break;
  }
  const std::string& text = texts_.emplace_back(textOf(datum));
  const bool isNumber = datum.kind < DataKind::Text && isJsonNumber(text);
  return Value::ofText(!datum.isScalar() ? Kind::Nested
                       : isNumber        ? Kind::Number
                                         : Kind::String,
                       text, format);
}

}  // namespace osprey::detail
