#include <osprey/detail/kit/formats/json.hpp>
#include <osprey/detail/kit/scalars.hpp>
#include <osprey/detail/kit/within_field.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/kit/decode_error.hpp>

#include "formats/json_record_reader.hpp"

namespace osprey::detail {
namespace {

void expectObject(const JsonToken& token) {
  if (token.kind != JsonToken::Kind::Object) throw DecodeError{"is not an object"};
}

void expectArray(const JsonToken& token) {
  if (token.kind != JsonToken::Kind::Array) throw DecodeError{"is not an array"};
}

/// The decimal mark of JSON's own numbers is always a point.
ValueFormat formatOfNumbers(ValueFormat format) {
  format.decimalMark = '.';
  return format;
}

class JsonDecoder final : public Decoder {
  using Kind = Schema::Kind;

 public:
  JsonDecoder(const Schema& schema, const ReadOptions& options)
      : schema_{&schema},
        options_{&options},
        strings_{options, previousTimes},
        numbers_{formatOfNumbers(options), timesOfNumbers_},
        records_{options, previousTimes} {}

  bool decode(std::string_view text, void* record) override {
    if (text.starts_with(byteOrderMark)) text.remove_prefix(byteOrderMark.size());
    if (trimmed(text).empty()) return false;
    const JsonToken& root = tokens_.parse(text, options_->maxDepth);
    if (root.kind == JsonToken::Kind::Bare) root.validate();
    isBadUtf8_ = !tokens_.wasAscii() && !isUtf8(text);
    strings_.startRecord();
    numbers_.startRecord();
    field_ = 0;
    read(root, *schema_, record, true);
    return true;
  }

 private:
  void read(const JsonToken& token, const Schema& schema, void* value, bool outermost = false) {
    try {
      if (schema.isScalar()) return readScalar(token, schema, value);
      if (schema.kind == Kind::Optional) {
        if (isNull(token, schema.child(0))) return schema.clear(value);
        return read(token, schema.child(0), schema.emplace(value, 0), outermost);
      }
      if (schema.kind == Kind::Tuple) return readTuple(token, schema, value);
      if (schema.kind == Kind::List || schema.kind == Kind::Map)
        return readItems(token, schema, value);
      expectObject(token);
      if (schema.kind == Kind::Variant) return readVariant(token, schema, value);
      if (schema.kind == Kind::Struct) return readStruct(token, schema, value, outermost);
      records_.read(token, as<Record>(value), outermost, isBadUtf8_);
    } catch (DecodeError& error) {
      if (!error.value && error.column.empty())
        appendCompactJson(error.value.emplace(), token.whole());
      throw;
    }
  }

  static bool isNull(const JsonToken& token, const Schema& held) {
    if (!token.isString()) return token.is("null");
    return token.text.empty() && held.kind != Kind::Text &&
           !(held.isCustomText() && held.accepts(""));
  }

  /// The result is valid until the next call.
  std::string_view stringOf(const JsonToken& token) {
    if (isBadUtf8_) requireUtf8(token.text);
    if (token.kind == JsonToken::Kind::String) return token.text;
    scratch_.clear();
    if (appendUnescaped(scratch_, token.text)) return scratch_;
    throw DecodeError{"has an escape that is not valid, or is half of a character"};
  }

  void readScalar(const JsonToken& token, const Schema& schema, void* value) {
    if (token.isString()) return strings_.read(stringOf(token), schema, value, field_);
    if (token.is("null")) throw DecodeError{"is not a value: a std::optional field may be null"};
    if (schema.kind == Kind::Text) throw DecodeError{"is not a string"};
    token.validate();
    numbers_.read(token.text, schema, value);
  }

  void readTuple(const JsonToken& array, const Schema& schema, void* tuple) {
    expectArray(array);
    if (array.size() != schema.children.size())
      throw DecodeError{"does not have {} items", schema.children.size()};
    std::size_t i = 0;
    array.forEachItem([&](const JsonToken& item) {
      withinField(i, [&] { read(item, schema.child(i), schema.emplace(tuple, i)); });
      ++i;
    });
  }

  void readItems(const JsonToken& token, const Schema& schema, void* container) {
    schema.clear(container);
    if (schema.kind == Kind::Map && schema.child(0).isScalar()) {
      expectObject(token);
      return token.forEachMember([&](const JsonToken& name, const JsonToken& member) {
        const auto fill = [&](void* key, void* value) {
          strings_.read(stringOf(name), schema.child(0), key);
          read(member, schema.child(1), value);
        };
        withinField(name.text, [&] { schema.add(container, std::ref(fill)); });
      });
    }
    std::size_t i = 0;
    expectArray(token);
    token.forEachItem([&](const JsonToken& item) {
      const auto fill = [&](void* first, void* second) {
        if (second == nullptr) return read(item, schema.child(0), first);
        if (item.kind != JsonToken::Kind::Array || item.size() != 2)
          throw DecodeError{"is not a key and a value"};
        const JsonToken* const key = &item + 1;
        read(*key, schema.child(0), first);
        read(key[key->length], schema.child(1), second);
      };
      withinField(i++, [&] { schema.add(container, std::ref(fill)); });
    });
  }

  void readVariant(const JsonToken& object, const Schema& schema, void* variant) {
    const JsonToken* const member = &object + 1;
    const auto index = object.size() == 1 ? parseExactly<std::size_t>(member->text) : std::nullopt;
    if (!index || *index >= schema.children.size()) {
      throw DecodeError{"is not a variant, whose one key is an index below {}",
                        schema.children.size()};
    }
    read(member[1], schema.child(*index), schema.emplace(variant, *index));
  }

  void readStruct(const JsonToken& object, const Schema& schema, void* whole, bool outermost) {
    const FieldHash outer = field_;
    for (std::size_t i = 0; i < schema.children.size(); ++i) {
      field_ = (outer * 1021) + i + 1;
      const Schema& child = schema.child(i);
      withinField(schema.children[i].name, [&] {
        if (const JsonToken* member = findMember(object, schema, i, outermost)) {
          read(*member, child, schema.emplace(whole, i));
        } else if (child.kind != Kind::Optional && !child.holdsNothing()) {
          throw DecodeError{
              "the record has no such field: a std::optional may be left out, and rename gives "
              "another name"};
        }
      });
    }
    field_ = outer;
  }

  /// An exact name is preferred. Without one, a name matches by `sameName` unless it is another
  /// field's.
  const JsonToken* findMember(const JsonToken& object, const Schema& schema, std::size_t child,
                              bool outermost) {
    const std::string_view name = schema.children[child].name;
    const bool renames = outermost && !options_->renames.empty();
    const auto firstThat = [&](auto fits) -> const JsonToken* {
      for (const JsonToken* key = &object + 1; key != &object + object.length;
           key += 1 + key[1].length) {
        const std::string_view written =
            key->kind == JsonToken::Kind::String ? key->text : key->string(scratch_);
        if (fits(renames ? renamedMember(written, *options_) : written)) return key + 1;
      }
      return nullptr;
    };
    if (const JsonToken* exact = firstThat([&](std::string_view meant) { return meant == name; }))
      return exact;
    return firstThat([&](std::string_view meant) {
      return sameName(meant, name) &&
             std::ranges::count(schema.children, meant, &Schema::Child::name) == 0;
    });
  }

  const Schema* schema_;
  const ReadOptions* options_;
  JsonTokens tokens_;
  bool isBadUtf8_ = false;  // which is a fault only in a value that is read
  FieldHash field_ = 0;     // of the positions of the members that lead to the current value
  PreviousTimes timesOfNumbers_;
  ScalarReader strings_;
  ScalarReader numbers_;
  JsonRecordReader records_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<Decoder> jsonDecoder(const Schema& schema, const ReadOptions& options) {
  return std::make_unique<JsonDecoder>(schema, options);
}

}  // namespace osprey::detail
