// Migrates saved tables to the program's current types.
#pragma once

#include <osprey/detail/core/state.hpp>

#include "state/run_folder.hpp"

namespace osprey::detail {

/// Throws `Error`, saying what has changed, unless the task's tables can be migrated. It checks
/// only their types. A key whose encoding has changed is accepted only with `mayRegroup`.
void checkTables(const TaskState& saved, const StateSpec& spec, bool mayRegroup);

enum class Tables : bool { All, Unkeyed };

/// Rewrites each table whose type has changed, and moves its entries to their key groups. New runs
/// go to `scratch`, or stay in memory if that is null. Throws `Error` if a table holds a value that
/// its type no longer has.
void migrateTables(TaskState& saved, const StateSpec& spec, Tables which = Tables::All,
                   const std::shared_ptr<RunFolder>& scratch = {});

/// Format version 1 has keyed state in pieces. This moves it to rows, once it has been migrated and
/// given to its task. Entries with the same key then share a row.
void movePiecesToRows(TaskState& state, const StateSpec& spec);

/// Throws `Error` if `migrateTables` has moved a key to a group that this task does not own.
void checkOwnsKeys(const TaskState& state, std::size_t task, std::size_t parallelism);

}  // namespace osprey::detail
