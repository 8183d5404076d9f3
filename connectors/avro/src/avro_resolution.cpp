// Schema resolution. Promotions, such as from `int` to `double`, happen when a field is filled.
#include <set>

#include "avro_schema.hpp"

namespace osprey::detail {
namespace {

class Resolver {
 public:
  explicit Resolver(WriterOnly writerOnly) : drops_{writerOnly == WriterOnly::Dropped} {}

  void resolve(AvroType& writer, AvroType& reader) {
    using enum AvroType::Kind;
    if (!visited_.emplace(&writer, &reader).second) return;
    if (writer.kind == Union) {
      for (AvroType* branch : writer.children) resolve(*branch, reader);
    } else if (reader.kind == Union) {
      for (AvroType* branch : reader.children) {
        if (branch == &withoutNull(reader) || shortName(*branch) == shortName(writer))
          resolve(writer, *branch);
      }
    } else if (writer.kind == reader.kind) {
      if (!writer.children.empty()) resolve(*writer.children.front(), *reader.children.front());
      // A type with another name is not an earlier or later version, so it keeps all that it has.
      const bool drops = drops_ && shortName(writer) == shortName(reader);
      if (drops && writer.kind == Enum) writer.readAs = &reader;
      for (AvroField& field : writer.fields) field.isIgnored = drops;
      for (AvroField& field : reader.fields) resolveField(writer, field);
    }
  }

 private:
  static std::string shortName(const AvroType& type) {
    return type.name.substr(type.name.rfind('.') + 1);
  }

  void resolveField(AvroType& writer, AvroField& wanted) {
    const auto found = std::ranges::find_if(writer.fields, [&](const AvroField& field) {
      return field.name == wanted.name || std::ranges::count(wanted.aliases, field.name) > 0 ||
             std::ranges::count(field.aliases, wanted.name) > 0;
    });
    if (found == writer.fields.end()) {
      if (wanted.defaultValue) writer.fields.emplace_back(wanted).isAdded = true;
      return;
    }
    found->isIgnored = false;
    if (std::ranges::count(wanted.aliases, found->name) > 0)
      found->aliases.insert(found->aliases.begin(), std::exchange(found->name, wanted.name));
    if (!found->isAdded) resolve(*found->type, *wanted.type);
  }

  bool drops_;
  std::set<std::pair<const AvroType*, const AvroType*>> visited_;
};

}  // namespace

AvroType& withoutNull(AvroType& type) {
  const auto isNull = [](const AvroType* branch) { return branch->kind == AvroType::Kind::Null; };
  const bool hasOneValue = type.kind == AvroType::Kind::Union &&
                           std::ranges::count_if(type.children, std::not_fn(isNull)) == 1;
  return hasOneValue ? **std::ranges::find_if_not(type.children, isNull) : type;
}

void resolveAgainst(AvroType& writer, AvroType& reader, WriterOnly writerOnly) {
  Resolver{writerOnly}.resolve(writer, reader);
}

}  // namespace osprey::detail
