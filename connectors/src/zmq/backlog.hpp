// Knows whether what was sent has left, which ZeroMQ does not say.
#pragma once

#include <atomic>
#include <memory>
#include <set>

#include "zmq/socket.hpp"

namespace osprey::detail {

/// ZeroMQ's own linger cannot be interrupted, does not report what it drops, and gives up the last
/// few kilobytes if the peer is slow.
class Backlog {
 public:
  /// How many messages ZeroMQ still holds. Its thread lowers this, so it must outlive the socket.
  using Count = std::atomic<std::uint64_t>;

  /// Make it before the socket is attached.
  Backlog(OuterSocket& outer, Count& held);

  /// A message that counts until ZeroMQ lets go of it.
  [[nodiscard]] zmq::message_t track(std::string_view bytes) const;
  /// Takes in the news of peers that came and went. Call it now and then.
  void update();
  void awaitNews(std::chrono::milliseconds most);

  [[nodiscard]] std::uint64_t messages() const { return *held_; }
  /// What the kernel holds, which the peers have not acknowledged.
  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] bool hasPeers() const { return !connections_.empty(); }
  /// Whether a peer has ever shown that it is of the right kind.
  [[nodiscard]] bool greeted() const { return greeted_; }
  [[nodiscard]] bool refused() const { return left_ && !greeted_; }

 private:
  Count* held_;
  zmq::socket_t news_;
  std::set<int> connections_;
  bool greeted_ = false;
  bool left_ = false;
};

}  // namespace osprey::detail
