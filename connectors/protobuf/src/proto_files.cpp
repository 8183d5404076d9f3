#include "proto_files.hpp"

#include <fmt/ranges.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

namespace osprey::detail {
namespace {

struct FirstError final : pb::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int /*column*/, absl::string_view message) override {
#else
  void AddError(int line, int /*column*/, const std::string& message) override {
#endif
    if (first.empty()) first = fmt::format("line {}: {}", line + 1, message);
  }

  std::string first;
};

void addMessages(const pb::Descriptor& type, std::vector<const pb::Descriptor*>& all) {
  all.push_back(&type);
  for (int index = 0; index < type.nested_type_count(); ++index)
    addMessages(*type.nested_type(index), all);
}

}  // namespace

void ProtoFiles::addText(const std::string& name, const std::string& text) {
  pb::io::ArrayInputStream input{text.data(), static_cast<int>(text.size())};
  FirstError errors;
  pb::io::Tokenizer tokenizer{&input, &errors};
  pb::compiler::Parser parser;
  parser.RecordErrorsTo(&errors);
  pb::FileDescriptorProto file;
  if (!parser.Parse(&tokenizer, &file))
    throw DecodeError{"the Protobuf schema is not valid: {}", errors.first};
  file.set_name(name);
  if (own_.Add(file)) names_.push_back(name);
}

void ProtoFiles::addDescriptorSet(const std::string& bytes) {
  pb::FileDescriptorSet set;
  if (!set.ParseFromString(bytes) || set.file().empty()) {
    throw DecodeError{
        "it is not a descriptor set: make one with protoc --include_imports --descriptor_set_out"};
  }
  for (const pb::FileDescriptorProto& file : set.file()) {
    if (own_.Add(file)) names_.push_back(file.name());
  }
}

const pb::FileDescriptor& ProtoFiles::file(const std::string& name) const {
  if (const pb::FileDescriptor* found = pool_.FindFileByName(name)) return *found;
  throw DecodeError{"the definitions in the Protobuf schema '{}' are not valid", name};
}

const pb::Descriptor& ProtoFiles::message(const std::string& name) const {
  if (const pb::Descriptor* exact = pool_.FindMessageTypeByName(name)) return *exact;
  const pb::FileDescriptor& last = file(names_.back());
  if (name.empty() && last.message_type_count() == 1) return *last.message_type(0);
  std::vector<const pb::Descriptor*> all;
  for (const std::string& each : names_) {
    if (each.starts_with("google/protobuf/")) continue;
    for (int index = 0; index < file(each).message_type_count(); ++index)
      addMessages(*file(each).message_type(index), all);
  }
  const auto hasName = [&](const pb::Descriptor* type) { return type->name() == name; };
  if (std::ranges::count_if(all, hasName) == 1) return **std::ranges::find_if(all, hasName);
  std::vector<std::string_view> names;
  names.reserve(all.size());
  for (const pb::Descriptor* type : all) names.emplace_back(type->full_name());
  throw DecodeError{"name one of its messages: {}", fmt::join(names, ", ")};
}

std::unique_ptr<pb::Message> ProtoFiles::create(const pb::Descriptor& type) const {
  return std::unique_ptr<pb::Message>{factory_.GetPrototype(&type)->New()};
}

RegisteredSchema registerProtoFile(SchemaRegistry& registry, const std::string& subject,
                                   const pb::FileDescriptor& file) {
  RegisteredSchema schema{"PROTOBUF", file.DebugString()};
  for (int index = 0; index < file.dependency_count(); ++index) {
    const pb::FileDescriptor& used = *file.dependency(index);
    const std::string path{used.name()};
    if (path.starts_with("google/protobuf/")) continue;  // every registry has these
    if (used.is_placeholder())
      throw DecodeError{"the descriptor set lacks '{}': make it with --include_imports", path};
    schema.references.push_back({path, path, registerProtoFile(registry, path, used).version});
  }
  return registry.add(subject, std::move(schema));
}

}  // namespace osprey::detail
