// Where jobs find each other: a small tree of named texts, in a folder or in ZooKeeper.
#pragma once

#include <map>
#include <memory>
#include <osprey/detail/core/settings.hpp>

namespace osprey::detail {

/// Not thread-safe. A call throws `Error` if the store fails, and may then be retried.
class Registry {
 public:
  /// The names from the root down. A name can be any text that is not empty.
  using Path = std::vector<std::string>;
  using Texts = std::map<std::string, std::string>;

  virtual ~Registry() = default;

  /// Returns the path's children by name. A child that has children of its own has an empty text.
  virtual Texts read(const Path& path) = 0;
  virtual void write(const Path& path, const std::string& text) = 0;
  /// Writes a text that is removed when this object is destroyed or loses its connection to the
  /// store. Returns false if the text from an earlier call is still there.
  virtual bool writeEphemeral(const Path& path, const std::string& text) = 0;
  virtual void erase(const Path& path) = 0;

  /// Watches every path that is read from now on. Returns a descriptor that becomes readable when
  /// one may have changed, and stays so until the next call. Returns -1 if nothing can be watched.
  virtual int watch() = 0;
  /// Whether `watch` can miss a change, so that the caller must also poll.
  [[nodiscard]] virtual bool needsPolling() const = 0;
};

/// Throws `UsageError` for a wrong setting, and `Error` if the store does not answer.
std::unique_ptr<Registry> openRegistry(const DiscoverySettings& settings);

/// Names the store for a message, as in `ZooKeeper at host:2181/osprey`.
std::string describeStore(const DiscoverySettings& settings);

// For implementations of `Registry`.
/// Percent-encodes each byte that is not safe in the name of a file or of a ZooKeeper node.
std::string escapeName(std::string_view name);
std::string unescapeName(std::string_view escaped);

/// osprey::zookeeper defines this function, and makes the linker keep it. In a program without that
/// library, its address is null.
extern "C" [[gnu::weak]] Registry* ospreyOpenZooKeeper(const DiscoverySettings& settings);

}  // namespace osprey::detail
