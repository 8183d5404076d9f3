#include <fmt/format.h>

#include <algorithm>
#include <osprey/config/error.hpp>
#include <osprey/runtime/type_form.hpp>
#include <utility>

namespace osprey::detail {
namespace {

constexpr std::string_view punctuation = "(),:";

/// A form as its text gives it. A type within itself is `again` and how many levels up it is.
struct Term {
  std::string field;
  std::string word;
  std::vector<Term> parts;
};

using Enclosing = std::vector<const TypeForm*>;

std::string wordOf(const TypeForm& form, const Enclosing& enclosing) {
  if (const auto outer = std::ranges::find(enclosing, &form); outer != enclosing.end()) {
    return fmt::format("again{}", enclosing.end() - outer);
  }
  std::string word{form.word};
  if (form.numbers[0] != 0) word += fmt::to_string(form.numbers[0]);
  if (form.numbers[1] != 0) word += fmt::format("/{}", form.numbers[1]);
  if (form.name != nullptr) word += ' ' + form.name();
  const auto isPunctuation = [](char letter) {
    return punctuation.find(letter) != std::string_view::npos;
  };
  std::ranges::replace_if(word, isPunctuation, ';');
  return word;
}

std::span<const TypeForm::Part> partsWithin(const TypeForm& form, const Enclosing& enclosing) {
  return std::ranges::count(enclosing, &form) > 0 ? form.parts.first(0) : form.parts;
}

std::string textOf(const TypeForm& form, Enclosing enclosing) {
  const std::string word = wordOf(form, enclosing);
  const std::span<const TypeForm::Part> parts = partsWithin(form, enclosing);
  enclosing.push_back(&form);
  std::vector<std::string> texts;
  for (const auto& [inner, field] : parts) {
    texts.push_back(
        fmt::format("{}{}{}", field, field.empty() ? "" : ":", textOf(inner(), enclosing)));
  }
  return texts.empty() ? word : fmt::format("{}({})", word, fmt::join(texts, ","));
}

Term parseTerm(std::string_view& text) {
  const auto word = [&] {
    std::string taken{text.substr(0, text.find_first_of(punctuation))};
    text.remove_prefix(taken.size());
    return taken;
  };
  const auto skip = [&](char mark) {
    const bool found = text.starts_with(mark);
    if (found) text.remove_prefix(1);
    return found;
  };
  Term term{.field = {}, .word = word(), .parts = {}};
  if (skip(':')) term.field = std::exchange(term.word, word());
  if (!skip('(')) return term;
  do term.parts.push_back(parseTerm(text));
  while (skip(','));
  skip(')');
  return term;
}

}  // namespace

std::string toText(const TypeForm& form) { return textOf(form, {}); }

class Gaps::Comparison {
 public:
  void compare(const Term& saved, const TypeForm& now, const std::string& place) {
    const std::string word = wordOf(now, enclosing_);
    const std::span<const TypeForm::Part> parts = partsWithin(now, enclosing_);
    const auto isProduct = [](std::string_view any) { return any == "struct" || any == "tuple"; };
    if (saved.word != word && !(isProduct(saved.word) && isProduct(word))) {
      refuse(place, fmt::format("was {}, and is now {}", saved.word, word));
    }
    enclosing_.push_back(&now);
    std::vector<std::string_view> added;
    if (saved.word == "struct" && word == "struct") {
      added = compareByName(saved, parts, place);
    } else {
      compareInOrder(saved, parts, place);
    }
    enclosing_.pop_back();
    if (word == "struct" && structs.try_emplace(&now, added).first->second != added) {
      refuse(place, "is now one struct, and was two with different fields");
    }
  }

  std::map<const TypeForm*, std::vector<std::string_view>> structs;

 private:
  void compareInOrder(const Term& saved, std::span<const TypeForm::Part> parts,
                      const std::string& place) {
    if (saved.parts.size() != parts.size()) {
      refuse(place, fmt::format("had {} members, and now has {}. Only a struct that was saved with "
                                "OSPREY_FIELDS can gain one",
                                saved.parts.size(), parts.size()));
    }
    for (std::size_t i = 0; i < parts.size(); ++i) compare(saved.parts[i], parts[i].form(), place);
  }

  /// Gives the fields that are new.
  std::vector<std::string_view> compareByName(const Term& saved,
                                              std::span<const TypeForm::Part> parts,
                                              const std::string& place) {
    const auto inner = [&](std::string_view field) {
      return fmt::format("{}{}{}", place, place.empty() ? "" : ".", field);
    };
    std::vector<std::string_view> added;
    auto next = saved.parts.begin();
    for (const auto& [form, field] : parts) {
      if (next != saved.parts.end() && next->field == field) {
        compare(*next++, form(), inner(field));
      } else {
        added.push_back(field);
      }
    }
    if (next == saved.parts.end()) return added;
    refuse(inner(next->field), std::ranges::count(added, next->field) > 0
                                   ? "has changed its place among the fields"
                                   : "is gone");
  }

  [[noreturn]] static void refuse(const std::string& place, const std::string& change) {
    throw Error{fmt::format("{} {}", place.empty() ? "a value" : "the field " + place, change)};
  }

  Enclosing enclosing_;
};

Gaps::Gaps(std::string_view saved, const TypeForm& now) {
  Comparison comparison;
  comparison.compare(parseTerm(saved), now, {});
  added_ = std::move(comparison.structs);
  std::erase_if(added_, [](const auto& each) { return each.second.empty(); });
}

Reader Gaps::reader(std::string_view bytes) const {
  Reader made{bytes};
  if (!empty()) made.gaps_ = this;
  return made;
}

bool Gaps::has(const TypeForm& owner, std::string_view field) const {
  const auto found = added_.find(&owner);
  return found != added_.end() && std::ranges::count(found->second, field) > 0;
}

}  // namespace osprey::detail
