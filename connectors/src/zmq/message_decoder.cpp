#include "zmq/message_decoder.hpp"

#include "flaw.hpp"
#include "formats/json.hpp"
#include "formats/text_decoder.hpp"

namespace osprey::detail {
namespace {

class BinaryDecoder final : public Decoder {
 public:
  BinaryDecoder(DecodeBinary binary, std::size_t maxDepth) : binary_{binary}, maxDepth_{maxDepth} {}

  bool decode(std::string_view bytes, void* record) override {
    Reader reader{bytes, maxDepth_};
    try {
      binary_(reader, record);
    } catch (const std::exception& error) {  // a user's `Codec` may throw any
      throw Flaw{"{}", error.what()};
    }
    if (reader.remaining() > 0) {
      throw Flaw{"{} of its {} bytes are left over, so it is another type of record",
                 reader.remaining(), bytes.size()};
    }
    return true;
  }

 private:
  DecodeBinary binary_;
  std::size_t maxDepth_;
};

}  // namespace

std::unique_ptr<Decoder> messageDecoder(const ReadOptions& options, const Schema* schema,
                                        DecodeBinary binary) {
  if (options.format == Format::Binary) {
    if (binary != nullptr) return std::make_unique<BinaryDecoder>(binary, options.maxDepth);
    throw UsageError{
        "readZmq cannot read this type as binary(), since it is not encodable: give it a Codec"};
  }
  if (options.format == Format::Json) {
    if (schema != nullptr) return jsonDecoder(*schema, options);
    throw UsageError{
        "readZmq cannot read this type as JSON: name its fields with OSPREY_FIELDS, or use "
        "binary()"};
  }
  if (schema != nullptr && schema->isScalar())
    return std::make_unique<TextDecoder>(*schema, options);
  throw UsageError{"readZmq reads text() as a string, a number or a time: use json() for a struct"};
}

}  // namespace osprey::detail
