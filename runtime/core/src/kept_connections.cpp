#include <osprey/detail/core/kept_connections.hpp>

namespace osprey::detail {

std::shared_ptr<void> KeptConnections::takeAny(const std::string& key) {
  const std::scoped_lock lock{mutex_};
  const auto kept = connections_.extract(key);
  return kept ? std::move(kept.mapped()) : nullptr;
}

bool KeptConnections::leave(const std::string& key, const std::shared_ptr<void>& connection) {
  const std::scoped_lock lock{mutex_};
  if (keeps_) connections_.emplace(key, connection);
  return keeps_;
}

void KeptConnections::beginKeeping() {
  const std::scoped_lock lock{mutex_};
  keeps_ = true;
}

void KeptConnections::closeAll() {
  std::multimap<std::string, std::shared_ptr<void>> closing;  // closed after the lock is released
  const std::scoped_lock lock{mutex_};
  keeps_ = false;
  closing.swap(connections_);
}

}  // namespace osprey::detail
