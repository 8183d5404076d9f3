#include <osprey/config/error.hpp>
#include <osprey/detail/core/saved_form.hpp>
#include <utility>

namespace osprey::detail {
namespace {

SavedForm parseForm(std::string_view& text, std::size_t depth = 0) {
  constexpr std::size_t deepest = 1000;
  if (depth > deepest) throw Error{"its type nests too deeply"};
  const auto word = [&] {
    std::string taken{text.substr(0, text.find_first_of("(),:"))};
    text.remove_prefix(taken.size());
    return taken;
  };
  const auto skip = [&](char mark) {
    const bool found = text.starts_with(mark);
    if (found) text.remove_prefix(1);
    return found;
  };
  SavedForm form{.field = {}, .word = word(), .parts = {}};
  if (skip(':')) form.field = std::exchange(form.word, word());
  if (!skip('(')) return form;
  do form.parts.push_back(parseForm(text, depth + 1));
  while (skip(','));
  skip(')');
  return form;
}

}  // namespace

SavedForm SavedForm::parse(std::string_view text) { return parseForm(text); }

std::string SavedForm::text() const {
  std::string all = word;
  for (const SavedForm& part : parts) {
    all += &part == &parts.front() ? '(' : ',';
    if (!part.field.empty()) all += part.field + ':';
    all += part.text();
  }
  return parts.empty() ? all : all + ')';
}

std::size_t SavedForm::levelsUp() const {
  constexpr std::string_view again = "again";
  return word.starts_with(again) ? std::stoul(word.substr(again.size())) : 0;
}

}  // namespace osprey::detail
