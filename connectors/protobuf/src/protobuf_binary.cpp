#include "protobuf_binary.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <osprey/protobuf.hpp>
#include <span>

#include "datum/datum.hpp"

namespace osprey::detail {
namespace {

pb::io::CodedInputStream streamOf(std::string_view bytes) {
  return pb::io::CodedInputStream{reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                  static_cast<int>(bytes.size())};
}

/// Two bytes can make the library allocate a whole message, so a long one is counted first. This
/// stops at damage, which the library then reports.
std::size_t countFields(std::string_view bytes, const pb::Descriptor& type, std::size_t depthLeft) {
  enum WireType : std::uint8_t { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };
  pb::io::CodedInputStream input = streamOf(bytes);
  std::size_t count = 0;
  for (std::uint32_t tag = input.ReadTag(); tag != 0; tag = input.ReadTag(), ++count) {
    const std::uint32_t wire = tag & 7U;
    std::uint64_t size = wire == Fixed64 ? 8 : wire == Fixed32 ? 4 : 0;
    if ((wire == Varint || wire == Delimited) && !input.ReadVarint64(&size)) break;
    if (wire == Varint) continue;
    const std::string_view content = bytes.substr(input.CurrentPosition(), size);
    input.Skip(static_cast<int>(content.size()));
    const pb::FieldDescriptor* field = type.FindFieldByNumber(static_cast<int>(tag >> 3U));
    if (wire == Delimited && depthLeft > 0 && field != nullptr && field->message_type() != nullptr)
      count += countFields(content, *field->message_type(), depthLeft - 1);
  }
  return count;
}

}  // namespace

void parseProtobuf(std::string_view bytes, std::size_t maxDepth, pb::Message& message) {
  const pb::Descriptor& type = *message.GetDescriptor();
  if (bytes.size() > DatumTree::mostValues &&
      countFields(bytes, type, maxDepth) > DatumTree::mostValues)
    throw DecodeError{"the record has more than the limit of {} values", DatumTree::mostValues};
  pb::io::CodedInputStream input = streamOf(bytes);
  input.SetRecursionLimit(static_cast<int>(maxDepth));
  if (!message.ParsePartialFromCodedStream(&input) || !input.ConsumedEntireMessage()) {
    throw DecodeError{
        "it is not a {}: it is damaged, has text that is not UTF-8, or nests deeper than maxDepth",
        std::string_view{type.full_name()}};
  }
  if (!message.IsInitialized())
    throw DecodeError{"it lacks the required fields {}", message.InitializationErrorString()};
}

// The count and the indices are zigzag numbers. A count of zero stands for the first message.
std::vector<int> takeMessageIndices(std::string_view& bytes) {
  pb::io::CodedInputStream input = streamOf(bytes);
  const auto next = [&input](std::uint32_t most) {
    std::uint32_t zigzag = 0;
    if (!input.ReadVarint32(&zigzag) || zigzag % 2 != 0 || zigzag / 2 > most)
      throw DecodeError{"it has no valid index of a message after its schema's id"};
    return static_cast<int>(zigzag / 2);
  };
  constexpr std::uint32_t deepest = 100;
  std::vector<int> indices(next(deepest));
  for (int& index : indices) index = next(std::numeric_limits<int>::max());
  bytes.remove_prefix(input.CurrentPosition());
  return indices.empty() ? std::vector{0} : indices;
}

const pb::Descriptor& messageAt(const pb::FileDescriptor& file, const std::vector<int>& indices) {
  const auto checked = [](int index, int count) {
    if (index >= count) throw DecodeError{"its schema has no message with the index {}", index};
    return index;
  };
  const pb::Descriptor* found =
      file.message_type(checked(indices.at(0), file.message_type_count()));
  for (const int index : std::span{indices}.subspan(1))
    found = found->nested_type(checked(index, found->nested_type_count()));
  return *found;
}

void appendMessageIndices(std::string& out, const pb::Descriptor& type) {
  std::vector<int> indices;
  for (const pb::Descriptor* each = &type; each != nullptr; each = each->containing_type())
    indices.insert(indices.begin(), each->index());
  if (indices == std::vector{0}) indices.clear();
  Writer writer{out};
  writer.writeSize(2 * indices.size());
  for (const int index : indices) writer.writeSize(2 * static_cast<std::uint64_t>(index));
}

void encodeProtobuf(const pb::Message& message, Writer& writer) {
  std::string bytes;
  {
    pb::io::StringOutputStream stream{&bytes};
    pb::io::CodedOutputStream output{&stream};
    output.SetSerializationDeterministic(true);
    std::ignore = message.SerializePartialToCodedStream(&output);
  }
  writer.writeSize(bytes.size());
  writer.writeBytes(bytes);
}

void decodeProtobuf(Reader& reader, pb::Message& message) {
  const std::string_view bytes = reader.readBytes(reader.readSize());
  if (!message.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size())))
    throw Error{fmt::format("cannot decode: the bytes are not a {}", message.GetTypeName())};
}

}  // namespace osprey::detail
