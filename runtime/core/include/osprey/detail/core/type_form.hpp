// How a type is encoded, as data. A checkpoint keeps it as text, so that a changed program can tell
// how to read the bytes. docs/checkpoint_format.md has the words.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <osprey/core/bytes.hpp>
#include <span>

namespace osprey::detail {

/// There is one constant for each type, so the constant's address identifies the type.
struct TypeForm {
  struct Part {
    const TypeForm& (*form)();
    /// Empty unless the type is a struct with field names.
    std::string_view field{};
    /// For an alternative of a variant that holds types of the program: gives its type's name.
    std::string (*typeName)() = nullptr;
    /// For a member of a plain struct with `OSPREY_FIELDS`: its place in the declaration.
    std::optional<std::size_t> declaredAt{};
  };

  struct Enumerator {
    std::string_view name;
    /// The encoded bytes, as an unsigned number.
    std::uint64_t value;
  };

  std::string_view word;
  std::span<const Part> parts{};
  /// What follows the word, where not zero: a width, a size, or the unit of a duration.
  std::array<std::intmax_t, 2> numbers{};
  std::span<const Enumerator> enumerators{};
  /// For a struct with a default constructor: encodes one part of a fresh value.
  void (*encodeDefault)(std::size_t part, Writer& writer) = nullptr;

  // For a type with a `Codec`, of which nothing else is known.
  std::string (*name)() = nullptr;
  /// Decodes one value and encodes it again.
  void (*recode)(Reader& reader, Writer& writer) = nullptr;
  /// The codec is the program's, and so may write a struct whose `OSPREY_FIELDS` omits a member.
  bool isUserCodec = false;
  /// As a key, a value may have been in another key group under an earlier release.
  bool hadOtherKeys = false;
};

/// The program's own conversion of a state from an earlier type.
struct StateMigration {
  const TypeForm* from;
  const TypeForm* to;
  std::function<void(Reader& saved, Writer& now)> convert;
};

/// The name of a member or an alternative, as the text has it. It may be empty.
std::string nameOf(const TypeForm::Part& part);

/// The first word of the form's text, such as `i32`, `array3` or `codec Price`.
std::string wordOf(const TypeForm& form);

/// The form's whole text, such as `struct(shop:string,sales:list(f64))`.
std::string toText(const TypeForm& form);

}  // namespace osprey::detail
