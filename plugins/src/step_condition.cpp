#include "step_condition.hpp"

#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>
#include <osprey/detail/values/text.hpp>

namespace osprey::detail::builtin {
namespace {

/// The index of the step that `name` names up to its first dot, if there is one.
std::optional<std::size_t> stepIn(std::string_view name, const PatternSpec& pattern) {
  for (std::size_t step = 0; step < pattern.steps.size(); ++step) {
    if (sameName(name.substr(0, name.find('.')), pattern.steps[step].name)) return step;
  }
  return std::nullopt;
}

}  // namespace

StepCondition::StepCondition(const Expressions& expressions, const PatternSpec& pattern,
                             std::size_t step, const std::string& operatorName,
                             const lua::Formats& formats, bool skipsFailures) try
    : name_{pattern.steps[step].name}, skipsFailures_{skipsFailures} {
  if (expressions.where) {
    where_.emplace(*expressions.where, operatorName, formats);
    for (const std::string& name : where_->fields().value_or(Names{})) {
      if (name.find('.') == std::string::npos || stepIn(name, pattern).value_or(step) >= step)
        continue;
      throw Error{fmt::format(
          "where tests the record alone, so it cannot use {}. Move that test to having, or rename "
          "the step if a field is meant",
          name)};
    }
  }
  if (!expressions.having) return;
  const std::optional<Names> names =
      having_.emplace(*expressions.having, operatorName, formats).fields();
  if (!names) throw Error{"having cannot use a field whose name is computed"};
  for (const std::string& name : std::set(names->begin(), names->end())) {
    const std::optional<std::size_t> used = stepIn(name, pattern);
    const std::size_t dot = name.find('.');
    if (used && dot == std::string::npos)
      throw Error{fmt::format("having can use the step {0} only as in {0}.FIELD", name)};
    if (used && (*used > step || pattern.steps[*used].isNegative() ||
                 (*used == step && pattern.steps[step].most == 1)))
      throw Error{fmt::format("having uses {}, but that step has no record by then", name)};
    const std::string prefix = used ? pattern.steps[*used].name : "";
    variables_.push_back({name, prefix, {operatorName, name.substr(used ? dot + 1 : 0)}});
  }
} catch (const Error& error) {
  throw UsageError{fmt::format("the step '{}': {}", pattern.steps[step].name, error.what())};
}

bool StepCondition::operator()(const Record& record, const Matched<Record>& soFar) {
  if (!passesWhere(record)) return false;
  if (!having_) return true;
  builder_.start();
  for (auto& [name, step, field] : variables_) {
    if (step.empty()) {
      builder_.add(name, field(record));
    } else {
      builder_.add(name, soFar[step].empty() ? Value{} : field(soFar[step].back()));
    }
  }
  Record values;
  builder_.finish(values);
  try {
    return having_->isTrueFor(values);
  } catch (const DecodeError& error) {
    std::string message = fmt::format("at the step '{}', {}. The values are", name_, error.what());
    for (auto value = valuesOf(values).begin(); const Variable& variable : variables_)
      message += fmt::format(" {}={}", variable.name, quoteForMessage(plainText(*value++)));
    if (!skipsFailures_) throw Error{message + ". With skipBadRecords, such a record does not fit"};
    if (!std::exchange(hasWarned_, true))
      logWarning(message + ". This record and any further such ones do not fit");
    return false;
  }
}

}  // namespace osprey::detail::builtin
