// A Lua expression over the fields of a `Record`. docs/expressions.md describes the language.
#pragma once

#include <osprey/kit/decode_error.hpp>

#include "fields.hpp"
#include "lua/translation.hpp"

namespace osprey::detail::builtin::lua {

/// Throws `Error` if the text is not an expression, or calls a function that does not exist.
void checkExpression(const std::string& text);

struct Formats {
  // These two are those of a `ValueReader`.
  ValueFormat overrides;
  ValueFormat defaults;
  /// The zone of a time in a string, unless the expression's fields name one.
  std::optional<std::string> zone;
};

/// An evaluation has failed because it used a nil, as in `nil * 2`.
struct NilError : DecodeError {
  explicit NilError(DecodeError error) : DecodeError{std::move(error)} {}
};

/// Only one thread may call it. A copy has a Lua state of its own. An evaluation that fails throws
/// `DecodeError`.
class Expression {
 public:
  /// Throws what `checkExpression` does.
  Expression(std::string text, std::string operatorName, Formats formats);
  Expression(const Expression& other);
  Expression(Expression&& other) noexcept;
  ~Expression();

  /// The fields that it reads, or nothing if it may read any.
  [[nodiscard]] std::optional<Names> fields() const;

  /// The value is valid until the next call, or until the record changes. `previous` settles
  /// local times that occur twice, and may be null.
  Value valueFor(const Record& record, PreviousTimes* previous);
  /// As in Lua, only nil and false are not true.
  bool isTrueFor(const Record& record);

 private:
  struct Source {
    std::string text;
    std::string operatorName;
    Formats formats;
    Translation translation;
  };
  class Evaluator;

  Evaluator& evaluator();

  std::shared_ptr<const Source> source_;
  std::unique_ptr<Evaluator> evaluator_;  // made at the first record
};

}  // namespace osprey::detail::builtin::lua
