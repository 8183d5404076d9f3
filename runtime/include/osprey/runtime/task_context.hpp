// What a spout, bolt or sink is told about the task that runs it.
#pragma once

#include <osprey/config/config.hpp>
#include <string>

namespace osprey {

/// Valid from `setup` to the end of `teardown`.
class TaskContext {
 public:
  TaskContext(std::string name, std::size_t index, std::size_t parallelism, const Config& config)
      : name_{std::move(name)}, index_{index}, parallelism_{parallelism}, config_{&config} {}

  /// The operator's name.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Which of the operator's tasks this is, from 0.
  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] std::size_t parallelism() const { return parallelism_; }
  [[nodiscard]] const Config& config() const { return *config_; }

 private:
  std::string name_;
  std::size_t index_;
  std::size_t parallelism_;
  const Config* config_;
};

}  // namespace osprey
