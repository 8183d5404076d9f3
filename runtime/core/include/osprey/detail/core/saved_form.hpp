// A type as a checkpoint describes it.
#pragma once

#include <string>
#include <vector>

namespace osprey::detail {

/// A `TypeForm` parsed from its text. An enumerator has its name in `field` and its number in
/// `word`.
struct SavedForm {
  std::string field;
  std::string word;
  std::vector<SavedForm> parts;

  /// Throws `Error` if the type nests too deeply.
  static SavedForm parse(std::string_view text);
  /// The text that it was parsed from, without its own field's name.
  [[nodiscard]] std::string text() const;
  /// For a recursive type's reference to itself: how many levels further out that type is. Else 0.
  [[nodiscard]] std::size_t levelsUp() const;
};

}  // namespace osprey::detail
