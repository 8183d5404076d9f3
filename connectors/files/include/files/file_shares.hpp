// Assigns the files of a source that does not follow them to its tasks. The blocks are small and
// are assigned in order, so that the tasks stay close to each other.
#pragma once

#include <osprey/detail/kit/source.hpp>

#include "files/listing.hpp"

namespace osprey::detail {

/// Returns how many blocks tasks can read apart. A file with none is left out.
using BlockCounter = std::function<std::uint64_t(const InputFile&)>;

/// The files are listed when the job first starts. A resumed job reads what is left of those and
/// what has been added since. It throws `Error` if one has been replaced, or if the job has
/// finished and its input has changed in any way.
std::vector<SourceState> shareFiles(const ReadOptions& options, std::vector<SourceState> saved,
                                    const TaskContext& job, const BlockCounter& countBlocks);

/// Describes how the input has changed since `time`, judged only by the times of its files.
std::string changeSince(const std::vector<std::string>& paths, Timestamp time);

/// Returns the message that says why a finished job cannot check that a pipe's input is unchanged.
std::string whyNotComparable(const std::string& pipe);

}  // namespace osprey::detail
