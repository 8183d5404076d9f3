#include "datum/datum.hpp"

#include <osprey/detail/values/text.hpp>

namespace osprey::detail {

std::size_t Datum::size() const {
  std::size_t count = 0;
  for (Iterator child = begin(); child != end(); ++child) ++count;
  return count;
}

const Datum* Datum::find(std::string_view wanted) const {
  for (const Datum& child : *this) {
    if (child.name == wanted) return &child;
  }
  return nullptr;
}

void DatumTree::refuseSize() {
  throw DecodeError{"the record has more than the limit of {} values or {} MB", mostValues,
                    mostBytes >> 20U};
}

void DatumTree::refuseDepth() const {
  throw DecodeError{"the record nests deeper than {} levels, the limit that maxDepth sets",
                    maxDepth_.value_or(0)};
}

std::string positionalName(std::size_t index) { return fmt::format("_{}", index); }

DataKind kindOfComposite(const Schema& schema) {
  using Kind = Schema::Kind;
  if (schema.kind == Kind::Map) return schema.child(0).isScalar() ? DataKind::Map : DataKind::List;
  if (schema.kind == Kind::List) {
    const Schema& element = schema.child(0);
    const bool isByte = element.kind == Kind::Integer && element.names.empty() &&
                        element.minimum == 0 && element.maximum == 255;
    return isByte ? DataKind::Bytes : DataKind::List;
  }
  const auto isLikeFirst = [&](const Schema::Child& child) {
    return &child.schema() == &schema.child(0);
  };
  const bool isArray = schema.kind == Kind::Tuple && !schema.children.empty() &&
                       std::ranges::all_of(schema.children, isLikeFirst);
  return isArray ? DataKind::List : DataKind::Struct;
}

std::string identifierOf(std::string_view name) {
  std::string identifier = name.empty() || isDigit(name.front()) ? "_" : "";
  for (const char letter : name) identifier += isLetter(letter) || isDigit(letter) ? letter : '_';
  return identifier;
}

Members membersForFields(const Datum& object, std::size_t count,
                         const std::function<std::string_view(std::size_t)>& nameOfField) {
  if (!object.hasMembers()) throw DecodeError{"is not an object"};
  Members members(count, nullptr);
  std::size_t next = 0;  // members are mostly in the order of the fields
  const auto place = [&](const Datum& member, auto fits) {
    for (std::size_t tried = 0; tried < count; ++tried) {
      const std::size_t field = std::exchange(next, next + 1 == count ? 0 : next + 1);
      if (members[field] != nullptr || !fits(nameOfField(field))) continue;
      members[field] = &member;
      return true;
    }
    return false;
  };
  Members inexact;
  for (const Datum& member : object) {
    if (!place(member, [&](std::string_view name) { return name == member.name; }))
      inexact.push_back(&member);
  }
  for (const Datum* member : inexact) {
    const std::string identifier = identifierOf(member->name);
    const auto isAlike = [&](std::string_view name) {
      return name == identifier || sameName(name, member->name);
    };
    if (place(*member, isAlike) || member->isNull()) continue;
    withinField(member->name, [] { throw DecodeError{"the schema has no field for it"}; });
  }
  return members;
}

}  // namespace osprey::detail
