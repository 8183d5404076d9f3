// A folder of part files. Each task writes a hidden part for each checkpoint, and the commit
// renames it. Parts may also be in subfolders with names such as `region=north`.
#pragma once

#include "files/outputs.hpp"

namespace osprey::detail {

/// Works as a sink's `shareOut` does. Creates and locks the folder. Throws `Error` if it has parts
/// that the job would write again.
std::vector<SinkState> shareOutFolder(const WriteOptions& options, std::vector<SinkState> saved,
                                      const TaskContext& job);

/// Removes the task's parts that were begun after the checkpoint.
void removeAbandonedParts(const SinkState& state, const TaskContext& task);

/// Returns a name such as `.part-00000012-0.csv~1f3a9c07`. The end is random, since a task that has
/// been cut off from its cluster may still write the same part as the task that replaces it.
std::string hiddenPartName(const SinkState& state, const TaskContext& task,
                           std::string_view extension);

/// Commits the hidden part at `relative`, which was written under `folder`. A part that is missing
/// has already been committed.
void commitPart(const std::string& folder, const std::string& relative, const SinkState& state,
                Disk& disk);

}  // namespace osprey::detail
