// Parses Protobuf's binary encoding within limits, and the indices that Confluent puts before it.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

namespace osprey::detail {

namespace pb = google::protobuf;

/// Throws `DecodeError` if the bytes are not valid, or are past the limits of a `DatumTree`.
void parseProtobuf(std::string_view bytes, std::size_t maxDepth, pb::Message& message);

/// Removes the indices from the start of `bytes`. They are the positions of a message in its file,
/// and in the messages that enclose it. Throws `DecodeError`.
std::vector<int> takeMessageIndices(std::string_view& bytes);
/// Throws `DecodeError` if the file has no message there.
const pb::Descriptor& messageAt(const pb::FileDescriptor& file, const std::vector<int>& indices);
void appendMessageIndices(std::string& out, const pb::Descriptor& type);

}  // namespace osprey::detail
