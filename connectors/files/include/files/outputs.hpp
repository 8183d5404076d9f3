// What every sink does that writes a file, or part files in a folder.
#pragma once

#include <osprey/detail/core/disk.hpp>
#include <osprey/detail/kit/sink.hpp>

namespace osprey::detail {

/// Whether the path ends with a slash, or is a folder already.
bool namesFolder(const std::string& path);
/// Returns the output's path in the form that `SinkState` saves.
std::string absoluteOutputPath(const std::string& path);
/// Locks the output against other jobs, until this job ends or changes its plan.
void lockOutput(const std::string& path, const TaskContext& task, int openFlags);
/// Warns that the job has resumed with a different output.
void warnOfMove(const std::string& path, const SinkState& saved, const TaskContext& job);

}  // namespace osprey::detail
