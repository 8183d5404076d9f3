// Applies the property values that are stored in the registry to a running job.
#pragma once

#include <osprey/detail/discovery/registry_watcher.hpp>

#include "control/supervised_job.hpp"

namespace osprey::detail {

/// It acts only when a stored value changes, so a value from `osprey set` holds until then.
class PropertyUpdater {
 public:
  /// Applies the stored values before it returns. Throws `Error` if the registry cannot be read.
  explicit PropertyUpdater(SupervisedJob& job);

 private:
  void refresh(Registry& registry);
  void apply(const Properties::Change& change);

  SupervisedJob* job_;
  Settings settings_;
  std::shared_ptr<Properties> properties_;  // of the plan that the job had at the start
  std::vector<Properties::Description> slots_;
  std::vector<std::vector<Properties::Assignment>> stored_;  // for each slot, as last seen
  RegistryWatcher watcher_;
};

}  // namespace osprey::detail
