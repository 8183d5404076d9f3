// One job with a pipeline for each kind of state. Its lines are the same however it is run, and
// tests/end_to_end/model.py works them out. The checkpoint fixtures are of this job, so its
// stateful operators and their types must stay as they are.
#pragma once

#include <osprey/osprey.hpp>

namespace pipelines {

/// It reads these keys:
///
/// - `events`: how many there are. The even ones are generated, and the odd ones are read.
/// - `input`: a file that `csvOf` has filled.
/// - `pause`: how long the generator sleeps after each 64 events.
/// - `stop_after`: if above 0, the job is stopped once a task has had so many events.
/// - `newer_state`: adds an asynchronous step, a pattern and changelogs, which the fixtures do not
/// have.
/// - `extra_steps`: adds steps that change the plan, and not the lines.
osprey::StreamProducer<std::string> lines(osprey::Environment& env);

std::string csvOf(std::uint64_t events);

/// Writes the lines four times: to `all.txt`, `all.txt.gz`, `parts/`, and through a sink of its own
/// to `own/`.
void writeInto(const osprey::StreamProducer<std::string>& lines, const std::string& folder);

}  // namespace pipelines
