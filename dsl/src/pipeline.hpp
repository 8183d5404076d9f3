// What an environment holds.
#pragma once

#include <osprey/dsl/environment.hpp>
#include <osprey/runtime/engine.hpp>

namespace osprey::detail {

/// Thrown by `start` when the flags ask only for printing, so that the code after it does not run.
struct OnlyPrinted {};

struct Pipeline {
  Graph graph;
  Config config;
  bool started = false;

  // Only `run` sets these.
  Role role = Role::Embedded;
  std::optional<DagFormat> printDag;
  bool printConfig = false;
  std::vector<std::string> args;
  bool argsRead = false;
};

}  // namespace osprey::detail
