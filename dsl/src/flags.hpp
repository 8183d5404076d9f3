// The command line that every Osprey program understands.
#pragma once

#include "pipeline.hpp"

namespace osprey::detail {

/// Puts what the flags say into `pipeline`. False if they ask for the help, which has then been
/// printed. Throws `UsageError` for a wrong call.
bool readFlags(std::span<const char* const> words, Pipeline& pipeline);

/// Throws `UsageError` if there is none.
DagFormat formatNamed(std::string_view name);

}  // namespace osprey::detail
