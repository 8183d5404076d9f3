// Keeps pipes and sockets open while a job replaces its tasks, for a rescale or a new plan.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace osprey::detail {

/// A task that ends leaves its connection here, and the task that follows it takes the connection
/// by the same key. The key must name the connection's type, and all that it was opened with.
/// Thread-safe.
class KeptConnections {
 public:
  /// Returns null if no connection has been left under the key.
  template <class Connection>
  [[nodiscard]] std::shared_ptr<Connection> take(const std::string& key) {
    return std::static_pointer_cast<Connection>(takeAny(key));
  }
  /// Keeps the connection, and returns true, only between `beginKeeping` and `closeAll`.
  bool leave(const std::string& key, const std::shared_ptr<void>& connection);

  void beginKeeping();
  /// Closes the connections that no task has taken.
  void closeAll();

 private:
  std::shared_ptr<void> takeAny(const std::string& key);

  std::mutex mutex_;  // guards the rest
  bool keeps_ = false;
  std::multimap<std::string, std::shared_ptr<void>> connections_;
};

}  // namespace osprey::detail
