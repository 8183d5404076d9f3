// Deals the files of a source that ends to its tasks, in small blocks and in order, so that the
// tasks stay close to each other.
#pragma once

#include <osprey/connectors/source.hpp>

namespace osprey::detail {

/// The files are listed when the job first starts. A resumed job reads what is left of those, and
/// throws `Error` if one has been replaced.
std::vector<SourceState> shareFiles(const ReadOptions& options, std::vector<SourceState> saved,
                                    const TaskContext& job);

}  // namespace osprey::detail
