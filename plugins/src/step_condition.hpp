// The condition of one step of the plugin `match`.
#pragma once

#include "lua/expression.hpp"

namespace osprey::detail::builtin {

/// Only one thread may call it. An expression that fails throws `Error`.
class StepCondition {
 public:
  struct Expressions {
    /// Tests the record alone.
    std::optional<std::string> where;
    /// May also use `STEP.FIELD`, which is a field of the last record that a step has taken.
    std::optional<std::string> having;
  };

  /// Throws `UsageError` if an expression is not valid, or uses a step that it cannot see. With
  /// `skipsFailures`, a record for which `having` fails does not fit.
  StepCondition(const Expressions& expressions, const PatternSpec& pattern, std::size_t step,
                const std::string& operatorName, const lua::Formats& formats, bool skipsFailures);

  bool operator()(const Record& record, const Matched<Record>& soFar);
  bool passesWhere(const Record& record) { return !where_ || where_->isTrueFor(record); }

 private:
  /// A name that `having` uses.
  struct Variable {
    std::string name;
    /// Empty for a field of the record that is being tested.
    std::string step;
    FieldFinder field;
  };

  std::string name_;
  bool skipsFailures_;
  bool hasWarned_ = false;
  std::optional<lua::Expression> where_;
  std::optional<lua::Expression> having_;
  std::vector<Variable> variables_;
  RecordBuilder builder_;
};

}  // namespace osprey::detail::builtin
