// Writes, checks and merges sorted runs. docs/checkpoint_format.md has the bytes.
#pragma once

#include <osprey/config/error.hpp>
#include <osprey/detail/core/disk.hpp>
#include <osprey/detail/core/state.hpp>

#include "state/row_buffer.hpp"

namespace osprey::detail {

/// A file of a checkpoint is missing or corrupt.
class DamagedCheckpoint : public Error {
 public:
  using Error::Error;
};

/// Calls its argument for each row of a run, in order.
using RowSource = std::function<void(const VisitRow&)>;

/// Gives the bytes of a run to `write`. The result has neither a path nor the bytes.
SortedRun writeRun(const RowSource& rows, const std::function<void(std::string_view)>& write);
/// Writes a new file, and does not sync it. Throws `Error` if it cannot.
SortedRun writeRunToFile(const RowSource& rows, const std::string& path, Disk& disk);
SortedRun writeRunToMemory(const RowSource& rows);

enum class ErasedRows : bool { Skip, Visit };

/// Visits the rows of all runs by group and id. Of several with the same id, it visits only that of
/// the last run. Throws `DamagedCheckpoint`, or `Error` if a file cannot be read.
void mergeRuns(std::span<const SortedRun> runs, const VisitRow& visit,
               ErasedRows erased = ErasedRows::Skip);

/// Reads the whole run, and throws as `mergeRuns` does.
void verifyRun(const SortedRun& run);

std::uint64_t sizeOf(std::span<const SortedRun> runs);

}  // namespace osprey::detail
