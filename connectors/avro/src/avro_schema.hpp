// A parsed Avro schema. Apache's C library keeps neither logical types nor defaults, and sets no
// limit on what a message may allocate, so this component reads the format itself.
#pragma once

#include <deque>
#include <map>

#include "datum/datum.hpp"

namespace osprey::detail {

struct AvroType;

struct AvroField {
  /// Its name in the record. That differs from Avro's if Osprey had to replace some letters.
  std::string name;
  std::vector<std::string> aliases;
  AvroType* type;
  /// In Avro's binary encoding.
  std::optional<std::string> defaultValue{};
  /// The field is from another version of the schema, so messages do not have it.
  bool isAdded = false;
  /// The reader's schema does not have the field.
  bool isIgnored = false;
  FormatId format = 0;
};

struct AvroType {
  enum class Kind : std::uint8_t {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Record,
    Enum,
    Array,
    Map,
    Fixed,
    Union,
  };

  Kind kind = Kind::Null;
  /// The full name of a record, an enum or a fixed.
  std::string name{};
  std::vector<AvroField> fields{};
  /// A union's branches, or the one type of an array's items or a map's values.
  std::vector<AvroType*> children{};
  std::vector<std::string> symbols{};
  std::size_t size = 0;
  std::optional<DataType> logical{};
  /// What an enum gives for a symbol that it lacks.
  std::optional<std::string> defaultSymbol{};
  /// The reader's enum, if values must be among its symbols.
  const AvroType* readAs = nullptr;
};

/// Owns types, which refer to each other.
class AvroSchema {
 public:
  AvroSchema() = default;
  AvroSchema(const AvroSchema&) = delete;
  AvroSchema& operator=(const AvroSchema&) = delete;
  ~AvroSchema() = default;

  /// Parses JSON, which may use the names that earlier calls have defined. It becomes the root.
  /// Throws `DecodeError`.
  void parse(std::string_view json);
  [[nodiscard]] AvroType& root() const { return *root_; }

 private:
  class Parser;

  std::deque<AvroType> types_;
  std::map<std::string, AvroType*> named_;
  AvroType* root_ = nullptr;
};

/// Returns the type without the union that makes it nullable, if it has one.
AvroType& withoutNull(AvroType& type);

/// What happens to the fields and the enum symbols that only the writer has.
enum class WriterOnly : bool { Kept, Dropped };

/// Makes `writer` read as `reader` does: with the defaults of the fields that it lacks, and with
/// the names that have replaced its own. It then points into `reader`.
void resolveAgainst(AvroType& writer, AvroType& reader, WriterOnly writerOnly);

}  // namespace osprey::detail
