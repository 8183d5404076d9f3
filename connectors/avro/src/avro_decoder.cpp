#include "avro_binary.hpp"
#include "datum/logical_types.hpp"

namespace osprey::detail {
namespace {

/// Each item of an array adds a value to the tree, so the tree's limits also bound the time.
class AvroDecoder {
 public:
  AvroDecoder(std::string_view bytes, DatumTree& tree) : rest_{bytes}, tree_{&tree} {}

  /// `datum` has the name and the format that the value gets.
  void decode(const AvroType& type, Datum datum) {
    using enum AvroType::Kind;
    if (type.kind == Union)
      return decode(*type.children[readIndex(type.children.size(), "union")], datum);
    const std::size_t index = tree_->size();
    if (type.kind == Record) {
      datum.kind = DataKind::Struct;
      tree_->addParent(datum, [&] { decodeFields(type); });
    } else if (type.kind == Array || type.kind == Map) {
      datum.kind = type.kind == Array ? DataKind::List : DataKind::Map;
      tree_->addParent(datum, [&] { decodeItems(type); });
    } else {
      readScalar(type, datum);
      tree_->add(datum);
    }
    if (type.logical) applyLogicalType(*tree_, index, *type.logical);
  }

  [[nodiscard]] std::size_t remaining() const { return rest_.size(); }

 private:
  void decodeFields(const AvroType& record) {
    for (const AvroField& field : record.fields) {
      Datum datum{.format = field.format, .name = field.name};
      if (!field.aliases.empty()) datum.alias = field.aliases.front();
      const std::size_t before = tree_->size();
      const bool wasIgnoring = std::exchange(isIgnoring_, isIgnoring_ || field.isIgnored);
      withinField(field.name, [&] {
        if (field.isAdded && field.defaultValue)
          return AvroDecoder{*field.defaultValue, *tree_}.decode(*field.type, datum);
        decode(*field.type, datum);
      });
      isIgnoring_ = wasIgnoring;
      if (field.isIgnored) tree_->ignoreFrom(before);
    }
  }

  /// Items come in blocks. A negative count is followed by the block's size in bytes.
  void decodeItems(const AvroType& type) {
    for (Int128 count = readLong(); count != 0; count = readLong()) {
      if (count < 0) readLong();
      for (count = count < 0 ? -count : count; count > 0; --count) {
        decode(*type.children.front(),
               {.name = type.kind == AvroType::Kind::Map ? take(readLong()) : std::string_view{}});
      }
    }
  }

  void readScalar(const AvroType& type, Datum& datum) {
    using enum AvroType::Kind;
    if (type.kind == Boolean) {
      datum.kind = DataKind::Bool;
      datum.integer = static_cast<unsigned char>(take(1).front());
      if (datum.integer > 1) throw DecodeError{"is damaged: a boolean is {}", datum.integer};
    } else if (type.kind == Int || type.kind == Long) {
      datum.kind = DataKind::Integer;
      datum.integer = readLong();
      if (type.kind == Int && datum.integer != static_cast<std::int32_t>(datum.integer))
        throw DecodeError{"is damaged: an int has more than 32 bits"};
    } else if (type.kind == Float || type.kind == Double) {
      datum.kind = type.kind == Float ? DataKind::Float : DataKind::Double;
      datum.real =
          type.kind == Float ? wordAt<float>(take(4).data()) : wordAt<double>(take(8).data());
    } else if (type.kind == Enum) {
      datum.kind = DataKind::Text;
      datum.text = readSymbol(type);
    } else if (type.kind != Null) {
      datum.kind = type.kind == String ? DataKind::Text : DataKind::Bytes;
      datum.text = take(type.kind == Fixed ? static_cast<std::int64_t>(type.size) : readLong());
    }
  }

  std::string_view readSymbol(const AvroType& type) {
    const std::string& symbol = type.symbols[readIndex(type.symbols.size(), "enum")];
    const AvroType* const reader = type.readAs;
    if (reader == nullptr || isIgnoring_ || std::ranges::count(reader->symbols, symbol) > 0)
      return symbol;
    if (reader->defaultSymbol) return *reader->defaultSymbol;
    throw DecodeError{"is {}, and the enum {} of the given schema has neither that nor a default",
                      symbol, reader->name};
  }

  std::int64_t readLong() {
    std::uint64_t zigzag = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(take(1).front());
      if (shift == 63 && byte > 1) throw DecodeError{"is damaged: a number has more than 64 bits"};
      zigzag |= (byte & 0x7FU) << shift;
      if (byte < 0x80) return static_cast<std::int64_t>((zigzag >> 1U) ^ (0 - (zigzag & 1U)));
    }
  }

  std::size_t readIndex(std::size_t count, std::string_view of) {
    const std::int64_t index = readLong();
    if (index >= 0 && std::cmp_less(index, count)) return index;
    throw DecodeError{"is damaged: it has the index {} in a {} of {}", index, of, count};
  }

  std::string_view take(std::int64_t size) {
    if (size < 0 || std::cmp_greater(size, rest_.size()))
      throw DecodeError{"is cut short or damaged: it needs {} bytes, and {} are left", size,
                        rest_.size()};
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view rest_;
  DatumTree* tree_;
  bool isIgnoring_ = false;
};

}  // namespace

void decodeAvro(std::string_view bytes, const AvroType& type, DatumTree& tree) {
  static_assert(std::endian::native == std::endian::little);
  AvroDecoder decoder{bytes, tree};
  decoder.decode(type, {});
  if (decoder.remaining() > 0)
    throw DecodeError{"{} bytes are left over, so it is damaged or has another schema",
                      decoder.remaining()};
}

}  // namespace osprey::detail
