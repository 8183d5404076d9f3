// Protobuf in Confluent's wire format, with the schemas of a registry.
#include <osprey/detail/core/descriptor.hpp>

#include "datum/datum_writer.hpp"
#include "proto_files.hpp"
#include "protobuf_datum.hpp"

namespace osprey::detail {
namespace {

class ProtobufParser final : public MessageParser {
 public:
  /// With no `prototype`, each message is read by the schema that the registry has for it.
  ProtobufParser(RegistrySettings registry, const ReadOptions& options,
                 const pb::Message* prototype)
      : settings_{std::move(registry)},
        options_{&options},
        own_{prototype != nullptr ? prototype->New() : nullptr},
        tree_{options.maxDepth} {}

  const Datum& parse(std::string_view /*topic*/, std::string_view bytes) override {
    pb::Message* const written = takeFrame(bytes, own_ ? own_->GetDescriptor() : nullptr);
    pb::Message* const message = own_ ? own_.get() : written;
    if (message == nullptr) {
      throw DecodeError{
          "it does not start with a zero and a schema's id{}",
          bytes.starts_with('{') ? ": it looks like JSON" : ", so it needs a descriptor set"};
    }
    parseProtobuf(bytes, options_->maxDepth, *message);
    tree_.clear();
    addMessage(tree_, *message);
    declareTypes(*message->GetDescriptor());
    return tree_.root();
  }

  void parseInto(std::string_view bytes, pb::Message& message) override {
    takeFrame(bytes, message.GetDescriptor());
    parseProtobuf(bytes, options_->maxDepth, message);
  }

 private:
  struct WriterSchema {
    ProtoFiles files;
    const pb::FileDescriptor* file = nullptr;
    std::map<std::vector<int>, std::unique_ptr<pb::Message>> messages;
  };

  /// Removes the schema's id and the indices, if there are any: no plain message starts with a
  /// zero. Returns a message of the writer's type, or null if that is not known. Any bytes may
  /// parse as another type, so the type's name must be that of `wanted`.
  pb::Message* takeFrame(std::string_view& bytes, const pb::Descriptor* wanted) {
    if (!isFramed(bytes)) return nullptr;
    const std::uint32_t id = schemaIdOf(bytes);
    bytes.remove_prefix(5);
    WriterSchema* const schema = wanted != nullptr && settings_.url.empty()
                                     ? nullptr
                                     : &cache_.get(id, [&] { return load(id); });
    const std::vector<int> indices = takeMessageIndices(bytes);
    if (schema == nullptr) return nullptr;
    const pb::Descriptor& type = messageAt(*schema->file, indices);
    if (wanted != nullptr && type.name() != wanted->name()) {
      throw DecodeError{"it is a {}, and is read as a {}", std::string_view{type.full_name()},
                        std::string_view{wanted->full_name()}};
    }
    std::unique_ptr<pb::Message>& message = schema->messages[indices];
    if (!message) message = schema->files.create(type);
    return message.get();
  }

  void declareTypes(const pb::Descriptor& type) {
    std::vector<FormatId>& formats = formats_[&type];
    while (std::ssize(formats) < type.field_count())
      formats.push_back(formatWithType(
          *options_, dataTypeOfField(*type.field(static_cast<int>(formats.size())))));
    for (std::size_t index = 1, field = 0; index < tree_.size(); index += tree_[index].length)
      tree_[index].format = formats[field++];
  }

  std::unique_ptr<WriterSchema> load(std::uint32_t id) {
    formats_.clear();  // the cache may now free the descriptors that it has
    SchemaRegistry registry{settings_, "Protobuf"};
    const RegisteredSchema found = registry.schemaWithId(id, "PROTOBUF");
    auto schema = std::make_unique<WriterSchema>();
    for (const auto& [path, used] : registry.dependenciesOf(found))
      schema->files.addText(path, used.text);
    const std::string name = fmt::format("schema-{}.proto", id);
    schema->files.addText(name, found.text);
    schema->file = &schema->files.file(name);
    return schema;
  }

  RegistrySettings settings_;
  const ReadOptions* options_;
  std::map<const pb::Descriptor*, std::vector<FormatId>> formats_;  // of the fields
  std::unique_ptr<pb::Message> own_;
  SchemaCache<std::uint32_t, WriterSchema> cache_;
  DatumTree tree_;
};

class ProtobufSerializer {
 public:
  ProtobufSerializer(const RegistrySettings& registry, const PayloadType& type,
                     const std::string& topic, const pb::Message& prototype)
      : registry_{registry, "Protobuf"},
        type_{type},
        subject_{subjectOfValues(topic)},
        message_{prototype.New()} {}

  void append(std::string& out, const void* record) {
    if (frame_.empty()) {
      const pb::Descriptor& type = *message_->GetDescriptor();
      appendFrame(frame_, registerProtoFile(registry_, subject_, *type.file()).id);
      appendMessageIndices(frame_, type);
    }
    const pb::Message* message = message_.get();
    if (type_.asProtobuf != nullptr) {
      message =
          type_.asProtobuf(const_cast<void*>(record));  // NOLINT(*-const-cast): it is only read
    } else {
      message_->Clear();
      fillMessage(*message_, writer_.write(*type_.schema, record), converter_);
    }
    if (!message->IsInitialized())
      throw DecodeError{"it lacks the required fields {}", message->InitializationErrorString()};
    out += frame_;
    if (!message->AppendToString(&out)) throw DecodeError{"it is larger than 2 GB"};
  }

 private:
  SchemaRegistry registry_;
  PayloadType type_;
  std::string subject_;
  std::unique_ptr<pb::Message> message_;
  std::string frame_;
  DatumWriter writer_;
  DatumConverter converter_;
};

class ProtobufFormat final : public RegistryFormat {
 public:
  ProtobufFormat(const std::string& descriptorSet, const std::string& message) {
    if (descriptorSet.empty()) return;
    files_.addDescriptorSet(readWholeFile(descriptorSet));
    given_ = files_.create(files_.message(message));
  }

  [[nodiscard]] std::unique_ptr<MessageParser> valueParser(
      const RegistrySettings& registry, const PayloadType& type,
      const ReadOptions& options) const override {
    const pb::Message* const prototype = prototypeFor(type);
    if (prototype == nullptr || !registry.url.empty())
      const SchemaRegistry refusesWrongUrl{registry, "Protobuf with no descriptor set"};
    return std::make_unique<ProtobufParser>(registry, options, prototype);
  }

  [[nodiscard]] std::unique_ptr<MessageParser> keyParser(
      const RegistrySettings& registry, const ReadOptions& options) const override {
    return std::make_unique<ProtobufParser>(registry, options, nullptr);
  }

  [[nodiscard]] EncodeFunction encoder(const RegistrySettings& registry, const PayloadType& type,
                                       const std::string& topic) const override {
    const pb::Message* const prototype = prototypeFor(type);
    if (prototype == nullptr)
      throw UsageError{
          "writing Protobuf needs a generated class, or a descriptor set with the message"};
    return std::bind_front(&ProtobufSerializer::append,
                           std::make_shared<ProtobufSerializer>(registry, type, topic, *prototype));
  }

 private:
  [[nodiscard]] const pb::Message* prototypeFor(const PayloadType& type) const {
    if (type.prototype != nullptr) return type.prototype;
    if (type.schema != nullptr) return given_.get();
    throw UsageError{
        "Protobuf needs a generated class, a Record, or a struct whose fields are named with "
        "OSPREY_FIELDS"};
  }

  ProtoFiles files_;
  std::unique_ptr<pb::Message> given_;
};

}  // namespace

std::shared_ptr<const RegistryFormat> protobufFormat(const std::string& descriptorSet,
                                                     const std::string& message) try {
  if (descriptorSet.empty() && !message.empty()) throw DecodeError{"a message's name needs one"};
  return std::make_shared<ProtobufFormat>(descriptorSet, message);
} catch (const std::runtime_error& error) {
  throw UsageError{
      fmt::format("cannot use the descriptor set '{}': {}", descriptorSet, error.what())};
}

}  // namespace osprey::detail
