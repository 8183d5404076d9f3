// Works out whether a new plan can take the place of a running one, and what it would change.
#pragma once

#include <set>

#include "tasks/job_spec.hpp"

namespace osprey::detail {

/// How one operator of a pipeline's file differs, or one key outside `operators`.
struct OperatorChange {
  std::string id;
  /// `added`, `removed`, `changed` or `unchanged`.
  std::string_view change;
  /// The names of the properties that differ. It has no values, since those may be secret.
  std::vector<std::string> properties{};
  /// `kept`, `new` or `dropped`. Empty if the operator has no state.
  std::string_view state{};
};

struct PlanChange {
  JobSpec next;
  std::vector<OperatorChange> operators;
  /// The warnings that the old plan does not have.
  std::vector<std::string> newWarnings{};
  /// Whether it removes an asynchronous operator.
  bool removesCalls = false;
};

/// Builds the pipeline in `file`, to follow the running job `now`. Changes nothing. Throws `Error`
/// if the pipeline is wrong, or does not fit the job or its state.
PlanChange preparePlanChange(const JobSpec& now, const std::string& file);

/// Checks the job against the newest checkpoint in its folder, which another job may be using.
/// Returns the names of the operators that would get their state back. Throws `Error` if the job
/// could not resume from it.
std::set<std::string> checkCanResume(const JobSpec& job);

}  // namespace osprey::detail
