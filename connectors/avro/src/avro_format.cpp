// Avro in Confluent's wire format, with the schemas of a registry.
#include <osprey/detail/core/descriptor.hpp>

#include "avro_binary.hpp"
#include "avro_types.hpp"
#include "datum/datum_writer.hpp"
#include "datum/type_inference.hpp"
#include "registry/schema_registry.hpp"

namespace osprey::detail {
namespace {

/// The name of a schema that Osprey has found from the fields of a `Record`, and so may extend.
constexpr const char* inferredName = "osprey.Record";

void parseRegistered(AvroSchema& parsed, const RegisteredSchema& schema, SchemaRegistry& registry) {
  for (const auto& [name, used] : registry.dependenciesOf(schema)) parsed.parse(used.text);
  parsed.parse(schema.text);
}

class AvroParser final : public MessageParser {
 public:
  /// Without a `readerSchema`, it resolves against up to `versions` of the topic's subject.
  AvroParser(const RegistrySettings& registry, const ReadOptions& options, std::string readerSchema,
             std::size_t versions)
      : registry_{registry, "Avro"},
        options_{&options},
        readerSchema_{std::move(readerSchema)},
        versions_{versions},
        tree_{options.maxDepth} {}

  const Datum& parse(std::string_view topic, std::string_view bytes) override {
    if (!isFramed(bytes)) {
      throw DecodeError{"it does not start with a zero and a schema's id, as Avro on Kafka does{}",
                        bytes.starts_with('{') ? ": it looks like JSON" : ""};
    }
    key_.first = schemaIdOf(bytes);
    key_.second = topic;
    const Resolved& schemas = cache_.get(key_, [this] { return load(); });
    tree_.clear();
    decodeAvro(bytes.substr(5), schemas.front().root(), tree_);
    return tree_.root();
  }

 private:
  /// The writer's schema, and then those that it has been resolved against.
  using Resolved = std::deque<AvroSchema>;

  std::unique_ptr<Resolved> load() {
    auto schemas = std::make_unique<Resolved>(1);
    parseRegistered(schemas->front(), registry_.schemaWithId(key_.first, "AVRO"), registry_);
    AvroType& writer = schemas->front().root();
    if (!readerSchema_.empty()) {
      schemas->emplace_back().parse(readerSchema_);
      resolveAgainst(writer, schemas->back().root(), WriterOnly::Dropped);
    } else if (versions_ > 0) {
      for (const RegisteredSchema& version :
           registry_.newestVersions(subjectOfValues(key_.second), versions_)) {
        if (version.type != "AVRO") continue;
        parseRegistered(schemas->emplace_back(), version, registry_);
        // A topic may have records of several types.
        if (schemas->back().root().name == writer.name)
          resolveAgainst(writer, schemas->back().root(), WriterOnly::Kept);
      }
    }
    for (AvroField& field : writer.fields) {
      declareType(field);
      // The row of a Debezium event is a field of its envelope.
      if (field.name != "before" && field.name != "after") continue;
      for (AvroField& column : withoutNull(*field.type).fields) declareType(column);
    }
    return schemas;
  }

  void declareType(AvroField& field) const {
    if (withoutNull(*field.type).kind != AvroType::Kind::Union)
      field.format = formatWithType(*options_, dataTypeOfAvro(*field.type));
  }

  SchemaRegistry registry_;
  const ReadOptions* options_;
  std::string readerSchema_;
  std::size_t versions_;
  std::pair<std::uint32_t, std::string> key_;  // the current message's schema and topic
  SchemaCache<decltype(key_), Resolved> cache_;
  DatumTree tree_;
};

class AvroSerializer {
 public:
  AvroSerializer(const RegistrySettings& registry, const Schema& schema, const std::string& topic,
                 std::string given)
      : registry_{registry, "Avro"},
        schema_{&schema},
        subject_{subjectOfValues(topic)},
        fixed_{std::move(given)} {
    const DataType type = dataTypeOf(schema);
    if (fixed_.empty() && type.isFixed && registry.registers)
      fixed_ = avroSchemaFor(type, "osprey.Value");
  }

  void append(std::string& out, const void* record) {
    const Datum& datum = writer_.write(*schema_, record);
    if (!current_ && !fixed_.empty()) use(registry_.add(subject_, {"AVRO", fixed_}));
    if (!fixed_.empty()) return encode(out, datum);
    if (current_ && tryToEncode(out, datum)) return;
    // Another task may have registered a schema that fits.
    for (const RegisteredSchema& latest : registry_.newestVersions(subject_, 1)) {
      use(latest);
      if (current_->root().name != inferredName) return encode(out, datum);
      if (tryToEncode(out, datum)) return;
    }
    DataType type = current_ ? dataTypeOfAvro(current_->root()) : dataTypeOf(*schema_);
    widen(type, datum);
    use(registry_.add(subject_, {"AVRO", avroSchemaFor(type, inferredName)}));
    encode(out, datum);
  }

 private:
  void use(const RegisteredSchema& schema) {
    if (schema.type != "AVRO")
      throw DecodeError{"the subject '{}' is of the type {}", subject_, schema.type};
    current_ = std::make_unique<AvroSchema>();
    parseRegistered(*current_, schema, registry_);
    id_ = schema.id;
  }

  void encode(std::string& out, const Datum& datum) {
    appendFrame(out, id_);
    appendAvro(out, datum, current_->root(), converter_);
  }

  bool tryToEncode(std::string& out, const Datum& datum) {
    const std::size_t start = out.size();
    try {
      encode(out, datum);
      return true;
    } catch (const DecodeError&) {
      out.resize(start);
      return false;
    }
  }

  SchemaRegistry registry_;
  const Schema* schema_;
  std::string subject_;
  std::string fixed_;  // empty if the schema is the subject's latest, or depends on the records
  std::unique_ptr<AvroSchema> current_;
  std::uint32_t id_ = 0;
  DatumWriter writer_;
  DatumConverter converter_;
};

class AvroFormat final : public RegistryFormat {
 public:
  explicit AvroFormat(std::string given) : given_{std::move(given)} {}

  [[nodiscard]] std::unique_ptr<MessageParser> valueParser(
      const RegistrySettings& registry, const PayloadType& type,
      const ReadOptions& options) const override {
    // A struct may still have a field that newer versions have removed.
    constexpr std::size_t versionsForStruct = 20;
    const bool isRecord = schemaIn(type).kind == Schema::Kind::Record;
    return std::make_unique<AvroParser>(registry, options, given_,
                                        isRecord ? 1 : versionsForStruct);
  }

  [[nodiscard]] std::unique_ptr<MessageParser> keyParser(
      const RegistrySettings& registry, const ReadOptions& options) const override {
    return std::make_unique<AvroParser>(registry, options, "", 0);
  }

  [[nodiscard]] EncodeFunction encoder(const RegistrySettings& registry, const PayloadType& type,
                                       const std::string& topic) const override {
    return std::bind_front(&AvroSerializer::append, std::make_shared<AvroSerializer>(
                                                        registry, schemaIn(type), topic, given_));
  }

 private:
  static const Schema& schemaIn(const PayloadType& type) {
    if (type.schema != nullptr) return *type.schema;
    throw UsageError{"Avro needs a Record, or a struct whose fields are named with OSPREY_FIELDS"};
  }

  std::string given_;
};

}  // namespace

std::shared_ptr<const RegistryFormat> avroFormat(const std::string& schema) {
  if (schema.empty()) return std::make_shared<AvroFormat>("");
  const std::size_t first = schema.find_first_not_of(" \t\r\n");
  const bool isJson = first != std::string::npos && schema.find_first_of("{[\"") == first;
  try {
    std::string text = isJson ? schema : readWholeFile(schema);
    if (text.starts_with(byteOrderMark)) text.erase(0, byteOrderMark.size());
    AvroSchema{}.parse(text);
    return std::make_shared<AvroFormat>(std::move(text));
  } catch (const std::runtime_error& error) {
    throw UsageError{isJson ? error.what()
                            : fmt::format("cannot use the schema '{}': {}", schema, error.what())};
  }
}

}  // namespace osprey::detail
