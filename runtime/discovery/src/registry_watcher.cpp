#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>
#include <osprey/detail/core/log_context.hpp>
#include <osprey/detail/discovery/registry_watcher.hpp>

namespace osprey::detail {

RegistryWatcher::RegistryWatcher(const DiscoverySettings& settings, Refresh refresh)
    : settings_{settings}, refresh_{std::move(refresh)}, registry_{openRegistry(settings)} {
  this->refresh();
  thread_ = startThread([this] { run(); });
}

void RegistryWatcher::forcePolling(bool on) {
  if (!forcesPolling_.exchange(on) && on) requestRefresh();
}

Registry& RegistryWatcher::stop() {
  stopped_ = true;
  wakeUp_.set();
  if (thread_.joinable()) thread_.join();
  return *registry_;
}

void RegistryWatcher::refresh() {
  if (settings_.mode == DiscoveryMode::Watch) changes_ = registry_->watch();
  refresh_(*registry_);
}

void RegistryWatcher::run() {
  pthread_setname_np(pthread_self(), "osprey-registry");
  const bool polls = settings_.mode == DiscoveryMode::Poll ||
                     (settings_.mode == DiscoveryMode::Watch && registry_->needsPolling());
  for (bool failing = false;;) {
    const bool timed = polls || failing || forcesPolling_;
    waitReadable({wakeUp_.descriptor(), failing ? -1 : changes_},
                 timed ? std::optional{settings_.interval} : std::nullopt);
    wakeUp_.reset();
    if (stopped_) return;
    try {
      refresh();
      failing = false;
    } catch (...) {
      if (!std::exchange(failing, true))
        logWarning(
            fmt::format("{}. The job goes on with what it last saw", describeCurrentException()));
    }
  }
}

}  // namespace osprey::detail
