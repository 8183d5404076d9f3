// How a type is encoded, as data. A checkpoint keeps it as text, so that a changed program can tell
// whether it still reads the same bytes. docs/checkpoint_format.md has the words.
#pragma once

#include <array>
#include <map>
#include <osprey/runtime/bytes.hpp>
#include <span>
#include <vector>

namespace osprey::detail {

/// One constant for each type, so its address stands for the type.
struct TypeForm {
  struct Part {
    const TypeForm& (*form)();
    /// Empty unless the type is a struct with field names.
    std::string_view field{};
  };

  std::string_view word;
  std::span<const Part> parts{};
  /// What follows the word, where not zero: a width, a size, or the unit of a duration.
  std::array<std::intmax_t, 2> numbers{};
  /// For a type with a `Codec`, of which nothing else is known.
  std::string (*name)() = nullptr;
};

/// Such as `struct(shop:string,sales:list(f64))`.
std::string toText(const TypeForm& form);

/// The fields that a program's structs have gained since some bytes were written.
class Gaps {
 public:
  /// Throws `Error`, saying where, if `now` differs from the text `saved` in any other way.
  Gaps(std::string_view saved, const TypeForm& now);

  [[nodiscard]] bool empty() const { return added_.empty(); }
  /// Reads bytes of the saved type as the present one. It must not outlive this.
  [[nodiscard]] Reader reader(std::string_view bytes) const;

  static bool lacks(const Reader& reader, const TypeForm& (*owner)(), std::string_view field) {
    return reader.gaps_ != nullptr && reader.gaps_->has(owner(), field);
  }

 private:
  class Comparison;

  [[nodiscard]] bool has(const TypeForm& owner, std::string_view field) const;

  std::map<const TypeForm*, std::vector<std::string_view>> added_;
};

}  // namespace osprey::detail
