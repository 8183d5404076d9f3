// The descriptors of some .proto files, from a descriptor set or from a registry.
#pragma once

#include <google/protobuf/descriptor_database.h>
#include <google/protobuf/dynamic_message.h>

#include "protobuf_binary.hpp"
#include "registry/schema_registry.hpp"

namespace osprey::detail {

/// The files may import Protobuf's own, such as `timestamp.proto`. Add all files before the first
/// lookup. After that any thread may call it. A call throws `DecodeError` if a file is not valid.
class ProtoFiles {
 public:
  ProtoFiles() { pool_.AllowUnknownDependencies(); }

  void addText(const std::string& name, const std::string& text);
  void addDescriptorSet(const std::string& bytes);

  const pb::FileDescriptor& file(const std::string& name) const;
  /// `name` may leave out the package, or be empty if the last file has only one message.
  const pb::Descriptor& message(const std::string& name) const;
  std::unique_ptr<pb::Message> create(const pb::Descriptor& type) const;

 private:
  pb::SimpleDescriptorDatabase own_;
  pb::DescriptorPoolDatabase builtIn_{*pb::DescriptorPool::generated_pool()};
  pb::MergedDescriptorDatabase both_{&own_, &builtIn_};
  pb::DescriptorPool pool_{&both_};
  mutable pb::DynamicMessageFactory factory_;
  std::vector<std::string> names_;
};

/// Registers the file under `subject`, and each file that it imports under its path.
RegisteredSchema registerProtoFile(SchemaRegistry& registry, const std::string& subject,
                                   const pb::FileDescriptor& file);

}  // namespace osprey::detail
