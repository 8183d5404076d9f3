#include <fmt/ranges.h>

#include "avro_binary.hpp"
#include "avro_types.hpp"
#include "datum/datum_text.hpp"
#include "datum/decimals.hpp"

namespace osprey::detail {
namespace {

class AvroEncoder {
  using Kind = AvroType::Kind;

 public:
  AvroEncoder(std::string& out, DatumConverter& converter) : out_{&out}, converter_{&converter} {}

  void encode(const Datum& datum, AvroType& type) {
    if (type.kind == Kind::Union) return encodeUnion(datum, type);
    if (datum.isNull() != (type.kind == Kind::Null))
      throw DecodeError{"is {}null, which the schema does not allow", datum.isNull() ? "" : "not "};
    if (type.kind == Kind::Record) return encodeRecord(datum, type);
    if (type.kind == Kind::Array || type.kind == Kind::Map) return encodeItems(datum, type);
    if (type.kind == Kind::Enum) return encodeSymbol(datum, type);
    if (type.kind != Kind::Null) encodeScalar(datum, type, dataTypeOfAvro(type));
  }

 private:
  void encodeScalar(const Datum& datum, const AvroType& type, const DataType& meaning) {
    if (type.kind == Kind::Float || type.kind == Kind::Double)
      return appendAvroReal(*out_, DatumConverter::toReal(datum, meaning),
                            type.kind == Kind::Float);
    if (type.kind == Kind::String)
      return appendAvroBytes(*out_, converter_->toText(datum, {DataKind::Text}));
    if (type.kind == Kind::Bytes || type.kind == Kind::Fixed)
      return encodeBytes(datum, type, meaning);
    const auto number = static_cast<std::int64_t>(converter_->toInteger(datum, meaning));
    type.kind == Kind::Boolean ? void(*out_ += static_cast<char>(number))
                               : appendAvroLong(*out_, number);
  }

  void encodeBytes(const Datum& datum, const AvroType& type, DataType meaning) {
    meaning.precision = std::min(meaning.precision, DataType::mostDigits);
    const std::string bytes =
        meaning.kind == DataKind::Decimal
            ? bytesOfUnscaled(converter_->toInteger(datum, meaning), type.size)
            : std::string{converter_->toText(datum, meaning)};
    if (type.kind == Kind::Bytes) return appendAvroBytes(*out_, bytes);
    if (bytes.size() != type.size)
      throw DecodeError{"has {} bytes, and the schema needs {}", bytes.size(), type.size};
    *out_ += bytes;
  }

  void encodeSymbol(const Datum& datum, const AvroType& type) {
    const std::string text = textOf(datum);
    auto found = std::ranges::find(type.symbols, text);
    if (found == type.symbols.end())
      found = std::ranges::find_if(type.symbols, std::bind_front(sameName, text));
    if (found == type.symbols.end())
      throw DecodeError{"{} is not one of {}", quoteForMessage(text),
                        fmt::join(type.symbols, ", ")};
    appendAvroLong(*out_, found - type.symbols.begin());
  }

  void encodeRecord(const Datum& datum, const AvroType& type) {
    const Members members = membersForFields(datum, type.fields.size(), [&](std::size_t index) {
      return std::string_view{type.fields[index].name};
    });
    for (std::size_t index = 0; const AvroField& field : type.fields) {
      const Datum* const member = members[index++];
      withinField(field.name, [&] {
        if (member == nullptr && field.defaultValue) return void(*out_ += *field.defaultValue);
        const Datum missing;
        encode(member != nullptr ? *member : missing, *field.type);
      });
    }
  }

  void encodeItems(const Datum& datum, const AvroType& type) {
    const bool isMap = type.kind == Kind::Map;
    if (isMap ? !datum.hasMembers() : datum.kind != DataKind::List)
      throw DecodeError{"is not {}", isMap ? "an object" : "a list"};
    if (const std::size_t count = datum.size())
      appendAvroLong(*out_, static_cast<std::int64_t>(count));
    for (const Datum& item : datum) {
      if (isMap) appendAvroBytes(*out_, asUtf8(item.name));
      encode(item, *type.children.front());
    }
    appendAvroLong(*out_, 0);
  }

  /// Prefers a branch of the value's own kind, and then takes the first that the value fits.
  void encodeUnion(const Datum& datum, AvroType& type) {
    const auto encodeAs = [&](const Datum& value, AvroType* branch) {
      appendAvroLong(*out_, std::ranges::find(type.children, branch) - type.children.begin());
      encode(value, *branch);
    };
    if (AvroType& only = withoutNull(type); &only != &type && !datum.isNull())
      return encodeAs(datum, &only);
    const bool isVariant = datum.kind == DataKind::Struct && datum.size() == 1 &&
                           (*datum.begin()).name.starts_with('_');
    const Datum& value = isVariant ? *datum.begin() : datum;
    const std::size_t start = out_->size();
    for (const bool converts : {false, true}) {
      for (AvroType* branch : type.children) {
        if (isOwnKind(value, *branch) == converts) continue;
        try {
          return encodeAs(value, branch);
        } catch (const DecodeError&) {
          out_->resize(start);
        }
      }
    }
    throw DecodeError{"{} fits no branch of the schema's union", quoteForMessage(textOf(value))};
  }

  static bool isOwnKind(const Datum& datum, AvroType& type) {
    if (type.kind == Kind::Record) return datum.kind == DataKind::Struct;
    const DataKind kind = dataTypeOfAvro(type).kind;
    if (!datum.isLiteral || kind == DataKind::Decimal) return kind == datum.kind;
    const bool isWhole = datum.text.find_first_of(".eE") == std::string_view::npos;
    return kind == (isWhole ? DataKind::Integer : DataKind::Double);
  }

  std::string* out_;
  DatumConverter* converter_;
};

}  // namespace

void appendAvro(std::string& out, const Datum& datum, AvroType& type, DatumConverter& converter) {
  AvroEncoder{out, converter}.encode(datum, type);
}

void appendAvroLong(std::string& out, std::int64_t number) {
  const auto doubled = static_cast<std::uint64_t>(number) << 1U;
  Writer{out}.writeSize(number < 0 ? ~doubled : doubled);
}

void appendAvroBytes(std::string& out, std::string_view bytes) {
  appendAvroLong(out, std::ssize(bytes));
  out += bytes;
}

void appendAvroReal(std::string& out, double number, bool isFloat) {
  const auto append = [&out]<class Real>(Real real) {
    const auto bytes = std::bit_cast<std::array<char, sizeof(Real)>>(real);
    out.append(bytes.data(), bytes.size());
  };
  isFloat ? append(static_cast<float>(number)) : append(number);
}

}  // namespace osprey::detail
