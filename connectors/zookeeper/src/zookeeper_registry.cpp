// The registry in ZooKeeper. Each entry is a node, and an entry that is held is an ephemeral node.
#include <span>

#include "zookeeper_session.hpp"

namespace osprey::detail {
namespace {

class ZooKeeperRegistry final : public Registry {
 public:
  ZooKeeperRegistry(std::string servers, std::string root, const DiscoverySettings& settings)
      : root_{std::move(root)}, session_{std::move(servers), settings} {}

  Texts read(const Path& path) override {
    const std::string parent = nodeOf(path);
    Texts texts;
    for (const std::string& child : childrenOf(parent)) {
      const std::string node = (parent + '/').append(child);
      auto length = static_cast<int>(buffer_.size());
      const int result =
          zoo_get(session_.handle(), node.c_str(), watches_, buffer_.data(), &length, nullptr);
      if (session_.check(result, node, ZNONODE))
        texts[unescapeName(child)] = buffer_.substr(0, std::max(length, 0));
    }
    return texts;
  }

  void write(const Path& path, const std::string& text) override {
    const std::string node = nodeOf(path);
    while (!create(node, text, ZOO_PERSISTENT)) {
      const int result =
          zoo_set(session_.handle(), node.c_str(), text.data(), static_cast<int>(text.size()), -1);
      if (session_.check(result, node, ZNONODE)) return;
    }
  }

  bool writeEphemeral(const Path& path, const std::string& text) override {
    const std::string node = nodeOf(path);
    Stat stat{};
    if (session_.check(zoo_exists(session_.handle(), node.c_str(), 0, &stat), node, ZNONODE)) {
      if (stat.ephemeralOwner == zoo_client_id(session_.handle())->client_id) return false;
      erase(path);  // an earlier session owns it, and its expiry would delete it
    }
    return create(node, text, ZOO_EPHEMERAL);
  }

  void erase(const Path& path) override {
    const std::string node = nodeOf(path);
    session_.check(zoo_delete(session_.handle(), node.c_str(), -1), node, ZNONODE);
  }

  int watch() override {
    watches_ = 1;
    session_.changed().reset();
    return session_.changed().descriptor();
  }

  [[nodiscard]] bool needsPolling() const override { return false; }

 private:
  [[nodiscard]] std::string nodeOf(const Path& path) const {
    std::string node = root_;
    for (const std::string& name : path) node += '/' + escapeName(name);
    return node;
  }

  std::vector<std::string> childrenOf(const std::string& node) {
    String_vector found{};
    while (!session_.check(zoo_get_children(session_.handle(), node.c_str(), watches_, &found),
                           node, ZNONODE)) {
      // Only this call can watch for a node that is not there.
      const int result = zoo_exists(session_.handle(), node.c_str(), watches_, nullptr);
      if (!session_.check(result, node, ZNONODE)) return {};
    }
    const std::span names{found.data, static_cast<std::size_t>(found.count)};
    std::vector<std::string> children{names.begin(), names.end()};
    deallocate_String_vector(&found);
    return children;
  }

  /// Creates the node and any missing parents. Returns false if the node already exists.
  bool create(const std::string& node, const std::string& text, int mode) {
    const bool aboveRoot = node.size() < root_.size();
    const auto attempt = [&] {
      return zoo_create(session_.handle(), node.c_str(), text.data(), static_cast<int>(text.size()),
                        aboveRoot ? session_.sharedNodeAcl() : session_.nodeAcl(), mode, nullptr,
                        0);
    };
    int result = attempt();
    if (result == ZNONODE) {
      create(node.substr(0, node.rfind('/')), "", ZOO_PERSISTENT);
      result = attempt();
    }
    return session_.checkCreation(result, node);
  }

  std::string root_;
  ZooKeeperSession session_;
  int watches_ = 0;
  std::string buffer_ = std::string(1U << 20U, '\0');  // the most that ZooKeeper lets a node hold
};

}  // namespace

Registry* ospreyOpenZooKeeper(const DiscoverySettings& settings) {
  std::string place = settings.store.substr(zooKeeperScheme.size());
  while (place.ends_with('/')) place.pop_back();
  const std::size_t slash = std::min(place.find('/'), place.size());
  return new ZooKeeperRegistry{place.substr(0, slash),
                               slash == place.size() ? "/osprey" : place.substr(slash), settings};
}

}  // namespace osprey::detail
