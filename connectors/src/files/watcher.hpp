// Wakes a follower when a file grows or a folder changes.
#pragma once

#include <osprey/runtime/descriptor.hpp>
#include <string>

namespace osprey::detail {

/// It also wakes once a second, for what inotify does not see: network file systems, new folders,
/// and files past its limit on watches.
class Watcher {
 public:
  Watcher();

  void watchFolder(const std::string& path) const;
  /// Goes by the open file, whatever it is later called. Gives a number for `forget`.
  [[nodiscard]] int watchFile(int descriptor) const;
  void forget(int watch) const;

  /// Readable when something has happened since `takeEvents`.
  [[nodiscard]] int descriptor() const { return both_.get(); }
  /// Whether files may have come, gone or moved.
  [[nodiscard]] bool takeEvents() const;

 private:
  Descriptor notices_;
  Descriptor timer_;
  Descriptor both_;
};

}  // namespace osprey::detail
