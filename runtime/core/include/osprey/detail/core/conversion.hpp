// Converts saved bytes from the type that they were saved with to the program's current type.
#pragma once

#include <functional>
#include <osprey/detail/core/type_form.hpp>

namespace osprey::detail {

/// Members and enumerators are matched by name if both types have names, and otherwise by position.
class Conversion {
 public:
  /// How far the two types differ, from least to most.
  enum class Extent : std::uint8_t {
    SameBytes,
    /// Members have changed places, or enumerators their numbers.
    SameValues,
    /// A struct has gained a member, a number is wider, or the program has migrated a value.
    MoreValues,
  };

  /// `saved` is the result of `toText` for the old type. Throws `Error`, naming the field, if `now`
  /// differs from it in a way that `Extent` does not list, and no migration covers.
  Conversion(std::string_view saved, const TypeForm& now,
             std::span<const StateMigration> migrations = {});

  [[nodiscard]] Extent extent() const { return extent_; }
  /// Whether some of the bytes are from a user's `Codec` under an older Osprey, which left out the
  /// members that `OSPREY_FIELDS` omits. Only converting the bytes shows whether any are missing.
  [[nodiscard]] bool mayLackMembers() const { return mayLackMembers_; }
  /// Whether the type is or holds one whose `TypeForm` has `hadOtherKeys`.
  [[nodiscard]] bool hadOtherKeys() const { return hadOtherKeys_; }
  /// Converts one value. Throws `Error` if it holds an enumerator that the type no longer has.
  void operator()(Reader& saved, Writer& now) const { convert_(saved, now); }

 private:
  std::function<void(Reader&, Writer&)> convert_;
  Extent extent_ = Extent::SameBytes;
  bool mayLackMembers_ = false;
  bool hadOtherKeys_ = false;
};

}  // namespace osprey::detail
