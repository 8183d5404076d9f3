#include "control/property_updater.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <osprey/detail/discovery/property_scope.hpp>

namespace osprey::detail {
namespace {

/// Nothing asks for properties on demand, so that mode would never read the registry again.
DiscoverySettings neverOnDemand(DiscoverySettings settings) {
  if (settings.mode == DiscoveryMode::Demand) settings.mode = DiscoveryMode::Watch;
  return settings;
}

}  // namespace

PropertyUpdater::PropertyUpdater(SupervisedJob& job)
    : job_{&job},
      settings_{job.deployment()->job.settings},
      properties_{job.deployment()->job.properties},
      slots_{properties_->list()},
      stored_(slots_.size()),
      watcher_{neverOnDemand(settings_.discovery), [this](Registry& store) { refresh(store); }} {}

void PropertyUpdater::refresh(Registry& registry) {
  std::map<Registry::Path, Registry::Texts> read;
  for (std::size_t slotIndex = 0; slotIndex < slots_.size(); ++slotIndex) {
    const Properties::Description& slot = slots_[slotIndex];
    Properties::Change change{slotIndex};
    for (const PropertyScope& scope :
         {PropertyScope{}, {settings_.name}, {settings_.name, slot.owner}}) {
      const auto [texts, isNew] = read.try_emplace(scope.path());
      if (isNew) texts->second = registry.read(scope.path());
      for (const auto& [key, text] : texts->second) {
        if (properties_->keyFor(key) != slot.key) continue;
        // Whoever can write to the registry must not get to read the job's environment.
        change.add({key, boost::replace_all_copy(text, "${", "$${")});
      }
    }
    if (std::exchange(stored_[slotIndex], change.assignments) != change.assignments) apply(change);
  }
}

void PropertyUpdater::apply(const Properties::Change& change) {
  const Properties::Description& slot = slots_[change.slotIndex];
  const std::string name = slot.key + (slot.owner.empty() ? "" : " of " + slot.owner);
  try {
    properties_->apply(change);
    job_->onPropertyChanged();
    job_->logIfProgram(fmt::format("{} is {}, as {} in {}", name,
                                   properties_->list()[change.slotIndex].value,
                                   change.assignments.empty() ? "it is no longer kept" : "kept",
                                   describeStore(settings_.discovery)));
  } catch (const UsageError& error) {
    job_->addWarning(
        fmt::format("the value that is kept for {} is ignored: {}", name, error.what()));
  }
}

}  // namespace osprey::detail
