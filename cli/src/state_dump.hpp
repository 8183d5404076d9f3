// `osprey inspect --dump`.
#pragma once

#include <string>

namespace osprey::cli {

/// Prints the operator's state. Throws `Error`.
void printState(const std::string& path, const std::string& name);

}  // namespace osprey::cli
