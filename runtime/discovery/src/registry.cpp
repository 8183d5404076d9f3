#include <fmt/format.h>

#include <charconv>
#include <osprey/detail/discovery/registry.hpp>

#include "folder_registry.hpp"

namespace osprey::detail {

std::unique_ptr<Registry> openRegistry(const DiscoverySettings& settings) {
  if (settings.store.empty()) return openDefaultRegistry();
  if (!settings.store.starts_with(zooKeeperScheme)) return openFolderRegistry(settings.store);
  if (ospreyOpenZooKeeper == nullptr) {
    throw UsageError{
        "osprey.discovery.store is in ZooKeeper, but this program is not linked to "
        "osprey::zookeeper"};
  }
  return std::unique_ptr<Registry>{ospreyOpenZooKeeper(settings)};
}

std::string describeStore(const DiscoverySettings& settings) {
  if (settings.store.empty()) return "this user's folder";
  return settings.store.starts_with(zooKeeperScheme)
             ? "ZooKeeper at " + settings.store.substr(zooKeeperScheme.size())
             : fmt::format("the folder '{}'", settings.store);
}

std::string escapeName(std::string_view name) {
  std::string escaped;
  for (const char each : name) {
    const bool plain = (each >= '@' && each <= 'Z') || (each >= 'a' && each <= 'z') ||
                       (each >= '0' && each <= ':') || each == '-' || each == '_' ||
                       (each == '.' && !escaped.empty());
    escaped += plain ? std::string{each} : fmt::format("%{:02X}", static_cast<std::uint8_t>(each));
  }
  return escaped;
}

std::string unescapeName(std::string_view escaped) {
  std::string name;
  for (std::size_t at = 0; at < escaped.size(); ++at) {
    auto byte = static_cast<std::uint8_t>(escaped[at]);
    if (byte == '%' && at + 2 < escaped.size()) {
      std::from_chars(&escaped[at + 1], &escaped[at + 2] + 1, byte, 16);
      at += 2;
    }
    name += static_cast<char>(byte);
  }
  return name;
}

}  // namespace osprey::detail
