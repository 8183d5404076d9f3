#include "zmq/backlog.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <cstring>

namespace osprey::detail {

Backlog::Backlog(OuterSocket& outer, Count& held)
    : held_{&held}, news_{outer.context, zmq::socket_type::pair} {
  constexpr const char* address = "inproc://news";
  if (zmq_socket_monitor(outer.socket.handle(), address,
                         ZMQ_EVENT_CONNECTED | ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED |
                             ZMQ_EVENT_HANDSHAKE_SUCCEEDED) != 0) {
    throw zmq::error_t{};
  }
  news_.set(zmq::sockopt::rcvhwm, 0);  // or unread news would block ZeroMQ's thread
  uninterrupted([&] { news_.connect(address); });
}

zmq::message_t Backlog::track(std::string_view bytes) const {
  char* copy = new char[bytes.size()];
  bytes.copy(copy, bytes.size());
  ++*held_;
  const auto release = [](void* data, void* held) {
    --*static_cast<Count*>(held);  // first, so that a sanitizer sees the hand-over
    delete[] static_cast<char*>(data);
  };
  return {copy, bytes.size(), release, held_};
}

// An event is a frame with its kind in two bytes and the descriptor in four, and then an address.
void Backlog::update() {
  zmq::message_t frame;
  while (uninterrupted([&] { return news_.recv(frame, zmq::recv_flags::dontwait); })) {
    if (!frame.more()) continue;
    std::uint16_t kind = 0;
    std::int32_t descriptor = 0;
    std::memcpy(&kind, frame.data(), sizeof kind);
    std::memcpy(&descriptor, frame.data<char>() + sizeof kind, sizeof descriptor);
    if (kind == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
      greeted_ = true;
    } else if (kind == ZMQ_EVENT_DISCONNECTED) {
      connections_.erase(descriptor);
      left_ = true;
    } else {
      connections_.insert(descriptor);
    }
  }
}

void Backlog::awaitNews(std::chrono::milliseconds most) {
  zmq::pollitem_t item{news_.handle(), 0, ZMQ_POLLIN, 0};
  uninterrupted([&] { zmq::poll(&item, 1, most); });
}

std::uint64_t Backlog::bytes() const {
  std::uint64_t total = 0;
  for (const int connection : connections_) {
    if (int unsent = 0; ioctl(connection, SIOCOUTQ, &unsent) == 0) total += unsent;
  }
  return total;
}

}  // namespace osprey::detail
