#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <osprey/config/error.hpp>
#include <osprey/detail/config/traits.hpp>
#include <osprey/detail/core/conversion.hpp>
#include <osprey/detail/core/saved_form.hpp>
#include <utility>
#include <vector>

namespace osprey::detail {
namespace {

using Convert = std::function<void(Reader&, Writer&)>;

Error changeAt(const std::string& fieldPath, std::string_view change) {
  return Error{
      fmt::format("{} {}", fieldPath.empty() ? "a value" : "the field " + fieldPath, change)};
}

template <class Number>
Number readNumber(Reader& reader, std::size_t bytes = sizeof(Number)) {
  Number number{};
  reader.readBytes(bytes).copy(reinterpret_cast<char*>(&number), bytes);
  return number;
}

template <class Number>
void writeNumber(Writer& writer, Number number, std::size_t bytes) {
  writer.writeBytes({reinterpret_cast<const char*>(&number), bytes});
}

std::uint64_t copySize(Reader& reader, Writer& writer) {
  const std::uint64_t size = reader.readSize();
  writer.writeSize(size);
  return size;
}

template <class From, class To>
Convert widen(std::size_t bytes) {
  return [bytes](Reader& in, Writer& out) { writeNumber(out, To{readNumber<From>(in)}, bytes); };
}

/// Returns an empty function unless a 64-bit number has become a wider number of the same kind.
Convert widening(const SavedForm& saved, const TypeForm& now) {
  const auto bytes = static_cast<std::size_t>(now.numbers[0] / 8);
  if (saved.word != fmt::format("{}64", now.word) || bytes <= sizeof(double)) return {};
  if (now.word == "i") return widen<std::int64_t, Int128>(bytes);
  if (now.word == "u") return widen<std::uint64_t, UInt128>(bytes);
  const bool isLongDouble = (bytes == 10) == (std::numeric_limits<long double>::digits == 64);
  return now.word == "f" && isLongDouble ? widen<double, long double>(bytes) : Convert{};
}

std::optional<Conversion> conversionIfAny(const SavedForm& saved, const TypeForm& now) {
  try {
    return Conversion{saved.text(), now};
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Compares the two types, and builds the function that converts.
class Planner {
  using Extent = Conversion::Extent;

 public:
  /// The result is valid for as long as the planner is.
  const Convert& plan(SavedForm& saved, const TypeForm& now, const std::string& fieldPath) {
    if (saved.levelsUp() > 0) {
      SavedForm* outer = parents_.at(&saved);
      for (auto up = saved.levelsUp(); up > 1; --up) outer = parents_.at(outer);
      return plan(*outer, now, fieldPath);
    }
    const auto [entry, isNew] = planned_.try_emplace({&saved, &now});
    for (const SavedForm& part : saved.parts) parents_[&part] = &saved;
    if (isNew) entry->second = build(saved, now, fieldPath);
    return entry->second;
  }

  SavedForm root;
  std::span<const StateMigration> migrations;
  Extent extent = Extent::SameBytes;
  bool mayLackMembers = false;
  bool hadOtherKeys = false;

 private:
  void note(Extent change) { extent = std::max(extent, change); }

  Convert build(SavedForm& saved, const TypeForm& now, const std::string& fieldPath) {
    const auto isProduct = [](std::string_view word) {
      return word == "struct" || word == "tuple";
    };
    if (Convert migrated = buildMigration(saved, now)) {
      note(Extent::MoreValues);
      return migrated;
    }
    if (Convert wider = widening(saved, now)) {
      note(Extent::MoreValues);
      return wider;
    }
    if (saved.word != wordOf(now) && !(isProduct(saved.word) && isProduct(now.word)))
      throw changeAt(fieldPath, fmt::format("was {}, and is now {}", saved.word, wordOf(now)));
    if (now.recode != nullptr) return buildCodec(saved, now);
    if (Convert byName = now.word == "variant" ? buildVariant(saved, now, fieldPath) : nullptr)
      return byName;
    if (now.word == "enum") return buildEnum(saved, now, fieldPath);
    if (now.word == "struct" && (saved.word == "struct" || saved.parts.empty()))
      return buildByName(saved, now, fieldPath);
    const bool hasGainedAlternatives =
        now.word == "variant" && saved.parts.size() < now.parts.size();
    if (saved.parts.size() != now.parts.size() && !hasGainedAlternatives) {
      throw changeAt(fieldPath,
                     fmt::format("had {} members, and now has {}. One can be added only to a "
                                 "struct whose names are in the checkpoint",
                                 saved.parts.size(), now.parts.size()));
    }
    if (!now.parts.empty() && now.parts.front().declaredAt) {
      // The struct had no macro when it was saved, and so had the order of its declaration.
      for (const TypeForm::Part& part : now.parts)
        saved.parts[part.declaredAt.value_or(0)].field = part.field;
      return buildByName(saved, now, fieldPath);
    }
    std::vector<const Convert*> parts;
    for (std::size_t i = 0; i < saved.parts.size(); ++i)
      parts.push_back(&plan(saved.parts[i], now.parts[i].form(), fieldPath));
    return buildByPosition(now, std::move(parts));
  }

  /// Returns an empty function unless the program has a migration to `now`, and the saved type is
  /// nearer to that migration's old type than to `now`.
  [[nodiscard]] Convert buildMigration(const SavedForm& saved, const TypeForm& now) const {
    if (migrations.empty() || saved.text() == toText(now)) return {};
    std::optional<Conversion> nearest = conversionIfAny(saved, now);
    Convert chosen;
    for (const StateMigration& migration : migrations) {
      if (toText(*migration.to) != toText(now)) continue;
      const std::optional<Conversion> toOld = conversionIfAny(saved, *migration.from);
      if (!toOld) continue;
      const bool isNearer = !nearest || toOld->extent() < nearest->extent();
      // A struct that was saved without names fits both by position, and is from before either.
      const bool winsTie = !chosen && toOld->extent() == Extent::SameBytes;
      if (!isNearer && !winsTie && saved.text() != toText(*migration.from)) continue;
      nearest = toOld;
      chosen = [first = *toOld, second = migration.convert](Reader& in, Writer& out) {
        std::string bytes;
        Writer writer{bytes};
        first(in, writer);
        Reader old{bytes};
        second(old, out);
      };
    }
    return chosen;
  }

  Convert buildCodec(const SavedForm& saved, const TypeForm& now) {
    hadOtherKeys |= now.hadOtherKeys;
    if (!now.isUserCodec || !saved.parts.empty()) return now.recode;
    mayLackMembers = true;
    return [recode = now.recode](Reader& in, Writer& out) {
      in.lacksOmittedMembers = true;
      recode(in, out);
      in.lacksOmittedMembers = false;
    };
  }

  /// Matches the alternatives by the names of their types. An alternative whose name is gone counts
  /// as renamed, unless another saved alternative now has its position. Returns an empty function
  /// if the names do not identify the alternatives.
  Convert buildVariant(SavedForm& saved, const TypeForm& now, const std::string& fieldPath) {
    std::vector<std::string> names;
    for (const TypeForm::Part& part : now.parts) names.push_back(nameOf(part));
    const auto wasSaved = [&](const std::string& name) {
      return std::ranges::count(saved.parts, name, &SavedForm::field);
    };
    std::vector<std::pair<std::size_t, const Convert*>> moves;
    for (SavedForm& each : saved.parts) {
      if (each.field.empty() || wasSaved(each.field) > 1) return {};
      std::size_t index = std::ranges::find(names, each.field) - names.begin();
      if (index == names.size()) index = moves.size();
      if (index >= names.size() || (names[index] != each.field && wasSaved(names[index]) > 0))
        throw changeAt(fieldPath, fmt::format("can no longer be a {}", each.field));
      if (index != moves.size()) note(Extent::SameValues);
      moves.emplace_back(index, &plan(each, now.parts[index].form(), fieldPath));
    }
    return [moves](Reader& in, Writer& out) {
      const auto& [index, convert] = moves.at(in.readSize());
      out.writeSize(index);
      (*convert)(in, out);
    };
  }

  static Convert buildByPosition(const TypeForm& form, std::vector<const Convert*> parts) {
    const std::string_view word = form.word;
    if (word == "string")
      return [](Reader& in, Writer& out) { out.writeBytes(in.readBytes(copySize(in, out))); };
    if (word == "optional" || word == "list") {
      // The flag of an optional reads as a size of 0 or 1.
      return [element = parts.front()](Reader& in, Writer& out) {
        for (std::uint64_t left = copySize(in, out); left > 0; --left) (*element)(in, out);
      };
    }
    if (word == "variant") {
      return [held = std::move(parts)](Reader& in, Writer& out) {
        (*held.at(copySize(in, out)))(in, out);
      };
    }
    if (word == "array") parts.resize(form.numbers[0], parts.front());
    if (parts.empty() && word != "tuple" && word != "array") {
      return [bytes = std::max<std::size_t>(1, form.numbers[0] / 8)](Reader& in, Writer& out) {
        out.writeBytes(in.readBytes(bytes));
      };
    }
    return [members = std::move(parts)](Reader& in, Writer& out) {
      for (const Convert* member : members) (*member)(in, out);
    };
  }

  Convert buildByName(SavedForm& saved, const TypeForm& now, const std::string& fieldPath) {
    const auto pathOf = [&](std::string_view field) {
      return fmt::format("{}{}{}", fieldPath, fieldPath.empty() ? "" : ".", field);
    };
    // For each saved member: its position now, and its conversion.
    std::vector<std::pair<std::size_t, const Convert*>> moves;
    for (SavedForm& member : saved.parts) {
      const auto part = std::ranges::find(now.parts, member.field, &TypeForm::Part::field);
      if (part == now.parts.end()) throw changeAt(pathOf(member.field), "is gone");
      const auto position = static_cast<std::size_t>(part - now.parts.begin());
      if (position != moves.size()) note(Extent::SameValues);
      moves.emplace_back(position, &plan(member, part->form(), pathOf(member.field)));
    }
    std::vector<std::string> defaults(now.parts.size());
    for (std::size_t position = 0; position < now.parts.size(); ++position) {
      const std::string_view field = now.parts[position].field;
      if (std::ranges::count(saved.parts, field, &SavedForm::field) > 0) continue;
      if (now.encodeDefault == nullptr)
        throw changeAt(pathOf(field), "is new, and its struct has no default constructor");
      note(Extent::MoreValues);
      Writer writer{defaults[position]};
      now.encodeDefault(position, writer);
    }
    return [moves, defaults](Reader& in, Writer& out) {
      std::vector<std::string> members = defaults;
      for (const auto& [position, convert] : moves) {
        Writer writer{members[position]};
        (*convert)(in, writer);
      }
      for (const std::string& bytes : members) out.writeBytes(bytes);
    };
  }

  Convert buildEnum(const SavedForm& saved, const TypeForm& now, const std::string& fieldPath) {
    std::map<std::uint64_t, std::uint64_t> numbers;  // from the saved one to the present one
    std::map<std::uint64_t, std::string> gone;
    for (const SavedForm& each : saved.parts) {
      const auto same = std::ranges::find(now.enumerators, each.field, &TypeForm::Enumerator::name);
      const std::uint64_t number = std::stoull(each.word);
      same == now.enumerators.end() ? void(gone.emplace(number, each.field))
                                    : void(numbers.emplace(number, same->value));
    }
    std::erase_if(gone, [&](const auto& each) { return numbers.contains(each.first); });
    const bool renumbered =
        std::ranges::any_of(numbers, [](const auto& each) { return each.first != each.second; });
    if (now.enumerators.empty() || (gone.empty() && !renumbered)) return buildByPosition(now, {});

    note(Extent::SameValues);
    const auto bytes = static_cast<std::size_t>(now.numbers[0] / 8);
    return [=](Reader& in, Writer& out) {
      const auto number = readNumber<std::uint64_t>(in, bytes);
      if (const auto found = numbers.find(number); found != numbers.end())
        return writeNumber(out, found->second, bytes);
      if (gone.contains(number))
        throw changeAt(fieldPath,
                       fmt::format("is {}, which its enum no longer has", gone.at(number)));
      if (!renumbered) return writeNumber(out, number, bytes);
      throw changeAt(fieldPath, fmt::format("is {}, which has no name in an enum that has been "
                                            "renumbered",
                                            number));
    };
  }

  std::map<std::pair<const SavedForm*, const TypeForm*>, Convert> planned_;
  std::map<const SavedForm*, SavedForm*> parents_;
};

}  // namespace

Conversion::Conversion(std::string_view saved, const TypeForm& now,
                       std::span<const StateMigration> migrations) {
  const auto planner = std::make_shared<Planner>();
  planner->root = SavedForm::parse(saved);
  planner->migrations = migrations;
  const Convert& whole = planner->plan(planner->root, now, {});
  extent_ = planner->extent;
  mayLackMembers_ = planner->mayLackMembers;
  hadOtherKeys_ = planner->hadOtherKeys;
  convert_ = [planner, &whole](Reader& in, Writer& out) { whole(in, out); };
}

}  // namespace osprey::detail
