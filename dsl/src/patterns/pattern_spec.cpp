#include <fmt/format.h>

#include <osprey/detail/dsl/patterns/pattern_spec.hpp>
#include <osprey/dsl/windows.hpp>
#include <set>

namespace osprey::detail {
namespace {

/// `before` is null for the first step. The result is a sentence that lacks its subject.
std::string errorOfStep(const StepSpec& step, const StepSpec* before) {
  const bool takesOne = step.least == 1 && step.most == 1 && !step.isOptional;
  if (step.least < 0) return fmt::format("cannot take {} records", step.least);
  if (step.most && *step.most < step.least) {
    return fmt::format("takes at most {} records, which must be {} or more", *step.most,
                       step.least);
  }
  if (step.isNegative() && before == nullptr)
    return "is negative, but the first step must take a record";
  if (step.isNegative() && (!takesOne || step.isConsecutive))
    return "is negative and takes no record, so it cannot repeat or be optional";
  if (step.isOptional && before == nullptr)
    return "is optional, but the first step must take a record";
  if (step.isOptional && before->isNegative()) {
    return fmt::format("is optional, so nothing says how long the negative step '{}' must hold",
                       before->name);
  }
  return {};
}

}  // namespace

void StepSpec::repeat(std::int64_t atLeast, std::optional<std::int64_t> atMost) {
  isOptional |= atLeast == 0;
  least = atLeast == 0 ? 1 : atLeast;
  most = atMost;
}

std::string PatternSpec::validationError() const {
  if (steps.empty()) return "the pattern has no steps";
  if (steps.size() > maxSteps)
    return fmt::format("the pattern has {} steps, and may have {}", steps.size(), maxSteps);
  std::set<std::string_view> names;
  for (const StepSpec* before = nullptr; const StepSpec& step : steps) {
    if (step.name.empty()) return fmt::format("step {} has no name", names.size() + 1);
    if (!names.insert(step.name).second) return fmt::format("two steps are named '{}'", step.name);
    if (const std::string error = errorOfStep(step, before); !error.empty())
      return fmt::format("the step '{}' {}", step.name, error);
    before = &step;
  }
  if (!within) return "the pattern needs within, which says when a partial match is given up";
  return durationError("the time of within", *within);
}

std::string PatternSpec::describe() const {
  std::string text;
  for (const StepSpec& step : steps) {
    const bool isFirst = &step == &steps.front();
    text += isFirst ? "first" : contiguityNames.at(static_cast<std::size_t>(step.contiguity));
    if (step.most != 1)
      text += fmt::format(" {} to {}", step.least, step.most ? fmt::to_string(*step.most) : "any");
    text += fmt::format("{}{} '{}', ", step.isConsecutive ? " consecutive" : "",
                        step.isOptional ? " optional" : "", step.name);
  }
  return text + "skip " + skipNames.at(static_cast<std::size_t>(skip));
}

}  // namespace osprey::detail
