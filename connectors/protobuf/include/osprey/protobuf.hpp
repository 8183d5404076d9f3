// Reads and writes Protobuf on Kafka, with `protobuf()` on a source or a sink, and lets a generated
// class be the record of a stream. Link to osprey::protobuf.
#pragma once

#include <google/protobuf/message.h>

#include <osprey/kafka.hpp>

namespace osprey {
namespace detail {

void encodeProtobuf(const google::protobuf::Message& message, Writer& writer);
/// Throws `Error` if the bytes are not such a message.
void decodeProtobuf(Reader& reader, google::protobuf::Message& message);

}  // namespace detail

/// Encodes a generated class for shuffles and checkpoints, in Protobuf's own format.
template <std::derived_from<google::protobuf::Message> T>
struct Codec<T> {
  static void encode(const T& message, Writer& writer) { detail::encodeProtobuf(message, writer); }
  static T decode(Reader& reader) {
    T message;
    detail::decodeProtobuf(reader, message);
    return message;
  }
};

}  // namespace osprey
