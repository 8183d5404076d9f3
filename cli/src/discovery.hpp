// The commands for what the registry holds: publishers, and properties that are kept.
#pragma once

#include "commands.hpp"

namespace osprey::cli {

int streams(const Call& call);
int keptProperties(const Call& call);
int printKeys(const Call& call);

}  // namespace osprey::cli
