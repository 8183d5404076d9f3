// The operators of a pipeline's file, as it lists them.
#pragma once

#include <osprey/plugin.hpp>

namespace osprey::detail::pipeline {

struct Input {
  std::string from;
  /// Empty for the main one.
  std::string output;
  /// Such as `bursts.yaml:12`.
  std::string place;
};

struct Listed {
  std::string id;
  std::string place{};
  /// Null if it is unknown.
  std::shared_ptr<const PluginSpec> spec{};
  Config properties{};
  std::optional<std::int64_t> parallelism{};
  std::vector<Input> inputs{};
  /// Its inputs could not be read, so no more is to be said of them.
  bool garbled = false;
};

// Each adds a line to `mistakes` for each that it finds, and goes on.
std::vector<Listed> readOperators(const Config& config, const Plugins& plugins,
                                  std::vector<std::string>& mistakes);
/// Checks how they are connected, and gives them with each after its inputs.
std::vector<const Listed*> inOrder(const std::vector<Listed>& operators,
                                   std::vector<std::string>& mistakes);

}  // namespace osprey::detail::pipeline
