// Prints an operator's saved state as JSON Lines. The checkpoint has the types, so this needs no
// program.
#pragma once

#include "checkpoint/checkpoint.hpp"
#include "checkpoint/value_printer.hpp"

namespace osprey::detail {

struct DumpOptions {
  std::function<TypePrinters(const OperatorState& saved)> printersFor;
  /// May append a saved key as JSON in a way of its own, and then returns true.
  std::function<bool(const OperatorState& saved, std::string_view key, std::string& json)> printKey;
  /// Takes one or more whole lines.
  std::function<void(std::string_view)> write;
};

/// `path` is a checkpoint, a savepoint, or a folder, whose newest checkpoint is used. It reads the
/// state as it goes. Throws `Error` if that cannot be read, or has no such operator.
void dumpState(const std::string& path, const std::string& name, const DumpOptions& options);

}  // namespace osprey::detail
