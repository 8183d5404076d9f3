#include "formats/json_record_reader.hpp"

#include <osprey/detail/dsl/fields/value_text.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/kit/decode_error.hpp>

namespace osprey::detail {

JsonRecordReader::JsonRecordReader(const ReadOptions& options, PreviousTimes& previous)
    : options_{&options}, previous_{&previous}, format_{idOfFormat(options)}, localTimes_{options} {
  if (options.usedFields && options.renames.empty() && options.textFields.empty())
    usedNames_ = std::make_shared<FieldNames>(std::span<const std::string>{*options.usedFields});
  for (const std::string& name : options.usedFields.value_or(std::vector<std::string>{}))
    startsUsedName_[static_cast<unsigned char>(name[0])] = true;
}

void JsonRecordReader::read(const JsonToken& object, Record& record, bool isWhole,
                            bool mayBeBadUtf8) {
  mayBeBadUtf8_ = mayBeBadUtf8;
  if (!isWhole || !usedNames_ || !readUsed(object, record)) readAll(object, record, isWhole);
}

/// `rest` is the part of the field's name that this member has to match.
[[gnu::always_inline]] inline void JsonRecordReader::findUsed(const JsonToken& key,
                                                              const JsonToken& value,
                                                              std::string_view rest,
                                                              std::size_t field) {
  const std::size_t size = key.text.size();
  if (size > rest.size() || (size < rest.size() && rest[size] != '.') ||
      !sameBytes(rest.data(), key.text.data(), size))
    return;
  if (size == rest.size()) {
    isUnclear_ |= std::exchange(found_[field], &value) != nullptr;
  } else if (value.kind == JsonToken::Kind::Object) {
    findWithin(value, rest.substr(size + 1), field);
  }
}

/// Gives the record a field for each name that is used, even for a dotted one. Returns false unless
/// each is there once, and is spelt exactly so.
bool JsonRecordReader::readUsed(const JsonToken& object, Record& record) {
  const std::vector<std::string>& names = usedNames_->all();
  found_.assign(names.size(), nullptr);
  isUnclear_ = false;
  object.forEachMember([&](const JsonToken& key, const JsonToken& value) {
    if (key.kind == JsonToken::Kind::EscapedString) isUnclear_ = true;
    if (!key.text.empty() && !startsUsedName_[static_cast<unsigned char>(key.text.front())]) return;
    for (std::size_t field = 0; field < names.size(); ++field)
      findUsed(key, value, names[field], field);
  });
  if (isUnclear_ || std::ranges::count(found_, nullptr) > 0) return false;
  values_.resize(names.size());
  for (std::size_t field = 0; field < names.size(); ++field) {
    const JsonToken& token = *found_[field];
    const bool isValid =
        !mayBeBadUtf8_ && (token.kind == JsonToken::Kind::String ||
                           (token.kind == JsonToken::Kind::Bare && isJsonNumber(token.text)));
    if (!isValid) check(token, names[field]);
    readToken(token, format_, values_[field]);
  }
  localTimes_.mark(*usedNames_, values_, *previous_);
  builder_.build(record, usedNames_, values_);
  return true;
}

void JsonRecordReader::findWithin(const JsonToken& object, std::string_view rest,
                                  std::size_t field) {
  object.forEachMember([&](const JsonToken& key, const JsonToken& value) {
    if (key.kind == JsonToken::Kind::EscapedString) isUnclear_ = true;
    findUsed(key, value, rest, field);
  });
}

void JsonRecordReader::readAll(const JsonToken& object, Record& record, bool isWhole) {
  names_.clear();
  values_.clear();
  unescapedNames_.clear();
  object.forEachMember([&](const JsonToken& key, const JsonToken& value) {
    std::string_view name =
        key.kind == JsonToken::Kind::String ? key.text : key.string(unescapedNames_.emplace_back());
    if (isWhole) name = renamedMember(name, *options_);
    try {
      check(key, {});
      check(value, name);
    } catch (const DecodeError&) {
      if (!isWhole || mayBeUsed(name)) throw;
      return;
    }
    names_.push_back(name);
    readToken(value, format_, values_.emplace_back());
  });
  const SharedNames& names = cache_.get(names_);
  if (isWhole) localTimes_.mark(*names, values_, *previous_);
  builder_.build(record, names, values_);
  keepAsText(record);
}

void JsonRecordReader::check(const JsonToken& value, std::string_view name) const {
  try {
    if (mayBeBadUtf8_) requireUtf8(value.text);
    if (value.kind != JsonToken::Kind::String) value.validate();
  } catch (DecodeError& error) {
    error.prependColumn(name);
    throw;
  }
}

bool JsonRecordReader::mayBeUsed(std::string_view name) const {
  const auto firstPart = [](std::string_view dotted) { return dotted.substr(0, dotted.find('.')); };
  return !options_->usedFields || std::ranges::any_of(*options_->usedFields, [&](const auto& used) {
    return sameName(firstPart(used), firstPart(name));
  });
}

void JsonRecordReader::keepAsText(Record& record) const {
  for (const std::string& name : options_->textFields) {
    const std::optional<FieldPlace> place = findField(record, name);
    if (!place || place->value.isNull()) continue;
    const std::string text = plainText(place->value);
    const std::string& outer = RecordAccess::names(record).all()[place->index];
    RecordAccess::put(record, dottedName(outer, place->member),
                      Value::ofText(Value::Kind::Text, text));
  }
}

}  // namespace osprey::detail
