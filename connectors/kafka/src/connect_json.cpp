// JSON has no decimals, times or bytes. Kafka Connect sends a schema in each message that says
// which values are such.
#include "datum/datum_text.hpp"
#include "datum/logical_types.hpp"
#include "debezium.hpp"

namespace osprey::detail {
namespace {

/// What a schema says of one value, and of those within it.
struct ConnectSchema {
  std::string field{};
  bool isBytes = false;
  std::optional<DataType> logical{};
  FormatId format = 0;
  /// A struct's fields, or the one schema of a list's items or a map's values.
  std::vector<ConnectSchema> children{};
  bool isStruct = false;
};

std::string_view textIn(const Datum& object, std::string_view name) {
  const Datum* const member = object.find(name);
  return member != nullptr ? member->text : "";
}

ConnectSchema readConnectSchema(const Datum& json, const ValueFormat& format) {
  ConnectSchema schema{std::string{textIn(json, "field")}, textIn(json, "type") == "bytes",
                       connectType(textIn(json, "name"))};
  const Datum* const parameters = json.find("parameters");
  if (schema.logical && parameters != nullptr) {
    schema.logical->scale = parseExactly<int>(textIn(*parameters, "scale")).value_or(0);
    schema.logical->precision = parseExactly<int>(textIn(*parameters, "connect.decimal.precision"))
                                    .value_or(DataType::mostDigits);
  }
  if (const Datum* const fields = json.find("fields")) {
    schema.isStruct = true;
    for (const Datum& field : *fields) schema.children.push_back(readConnectSchema(field, format));
  } else if (schema.logical || schema.isBytes) {
    schema.format = formatWithType(format, schema.logical.value_or(DataType{DataKind::Bytes}));
  }
  for (const std::string_view name : {"items", "values"}) {
    if (const Datum* const inner = json.find(name))
      schema.children.push_back(readConnectSchema(*inner, format));
  }
  return schema;
}

const JsonToken* memberOf(const JsonToken& object, std::string_view name) {
  const JsonToken* found = nullptr;
  object.forEachMember([&](const JsonToken& key, const JsonToken& value) {
    if (key.text == name) found = &value;
  });
  return found;
}

class ConnectJsonParser final : public MessageParser {
 public:
  explicit ConnectJsonParser(const ReadOptions& options)
      : options_{&options}, tree_{options.maxDepth} {}

  const Datum& parse(std::string_view /*topic*/, std::string_view bytes) override {
    const JsonToken& root = tokens_.parse(bytes, options_->maxDepth);
    const bool isPair = root.kind == JsonToken::Kind::Object && root.size() == 2;
    const JsonToken* const schema = isPair ? memberOf(root, "schema") : nullptr;
    const JsonToken* const payload = schema != nullptr ? memberOf(root, "payload") : nullptr;
    if (payload != nullptr && schema->text != schemaText_) {
      tree_.clear();
      addJson(tree_, *schema);
      schema_ = readConnectSchema(tree_.root(), *options_);
      schemaText_ = schema->text;
    }
    tree_.clear();
    payload != nullptr ? add(*payload, schema_, {}) : addJson(tree_, root);
    return tree_.root();
  }

 private:
  void add(const JsonToken& token, const ConnectSchema& schema, std::string_view name) {
    const std::size_t index = tree_.size();
    if (token.kind > JsonToken::Kind::Array || schema.children.empty()) {
      addJson(tree_, token, name);
    } else if (token.kind == JsonToken::Kind::Object) {
      tree_.addParent({.kind = DataKind::Struct, .name = name}, [&] { addMembers(token, schema); });
    } else {
      tree_.addParent({.kind = DataKind::List, .name = name}, [&] {
        token.forEachItem([&](const JsonToken& item) { add(item, schema.children.front(), {}); });
      });
    }
    Datum& datum = tree_[index];
    datum.format = schema.format;
    const auto whole = datum.isLiteral ? parseExactly<std::int64_t>(datum.text) : std::nullopt;
    if (schema.isBytes && datum.kind == DataKind::Text) {
      datum.kind = DataKind::Bytes;
      datum.text = tree_.keep(decodeBase64(datum.text));
    } else if (whole && !schema.isBytes) {
      datum = {.kind = DataKind::Integer, .format = schema.format, .integer = *whole, .name = name};
    }
    if (schema.logical) applyLogicalType(tree_, index, *schema.logical);
  }

  void addMembers(const JsonToken& object, const ConnectSchema& schema) {
    auto field = schema.children.begin();
    object.forEachMember([&](const JsonToken& key, const JsonToken& value) {
      const std::string_view name = key.kind == JsonToken::Kind::String
                                        ? key.text
                                        : tree_.keep(std::string{key.string(scratch_)});
      if (!schema.isStruct) return add(value, *field, name);
      if (field == schema.children.end() || field->field != name)
        field = std::ranges::find(schema.children, name, &ConnectSchema::field);
      if (field == schema.children.end()) return addJson(tree_, value, name);
      withinField(name, [&] { add(value, *field++, name); });
    });
  }

  const ReadOptions* options_;
  JsonTokens tokens_;
  DatumTree tree_;
  std::string schemaText_;
  ConnectSchema schema_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<MessageParser> connectJsonParser(const ReadOptions& options) {
  return std::make_unique<ConnectJsonParser>(options);
}

}  // namespace osprey::detail
