#include "sockets/socket.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <osprey/config/error.hpp>
#include <osprey/detail/core/descriptor.hpp>
#include <osprey/detail/values/numbers.hpp>

#include "sockets/heartbeat.hpp"

namespace osprey::detail {
namespace {

bool isListenedOn(std::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor probe{socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  return probe &&
         connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

std::string checkedEndpoint(const SocketOptions& options) {
  if (options.queueSize < 1) throw UsageError{"queueSize must be at least 1"};
  if (options.heartbeatTimeout < std::chrono::seconds{2} ||
      options.heartbeatTimeout > std::chrono::hours{1}) {
    throw UsageError{"heartbeatTimeout must be from 2s to 1h"};
  }
  std::string endpoint = options.endpoint;
  if (endpoint.find(':') == std::string::npos && parseExactly<int>(endpoint))
    endpoint.insert(endpoint.begin(), ':');
  if (endpoint.starts_with(':')) endpoint.insert(0, "localhost");
  if (endpoint.find("://") == std::string::npos) endpoint.insert(0, "tcp://");
  boost::replace_first(endpoint, "tcp://localhost:", "tcp://127.0.0.1:");

  const auto refuse = [&](std::string_view cause) {
    return UsageError{fmt::format("'{}' is no endpoint: {}", options.endpoint, cause)};
  };
  if (endpoint.starts_with("inproc://"))
    throw refuse("inproc needs a shared context; use an Inlet or forEach");
  // ZeroMQ itself would wrap a port that is too large.
  const std::string_view port = std::string_view{endpoint}.substr(endpoint.rfind(':') + 1);
  if (endpoint.starts_with("tcp://") && parseExactly<std::uint16_t>(port).value_or(0) == 0) {
    throw refuse(
        "write one such as tcp://127.0.0.1:5555 or ipc:///tmp/feed, with a port from 1 to 65535");
  }
  return endpoint;
}

std::string connectionKey(std::string_view kind, const SocketOptions& options) {
  return fmt::format("{} {} {} {:?} {} {} {} {}", kind, options.endpoint, options.topic.has_value(),
                     options.topic.value_or(""),
                     options.binds ? fmt::to_string(*options.binds) : "", options.peers,
                     options.queueSize, options.heartbeatTimeout.count());
}

ExternalSocket::ExternalSocket(zmq::socket_type type, const SocketOptions& options)
    : socket{context, type} {
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::sndhwm, options.queueSize);
  socket.set(zmq::sockopt::rcvhwm, options.queueSize);
  enableHeartbeats(socket, options.heartbeatTimeout);
}

void ExternalSocket::attach(const std::string& endpoint, bool binds) {
  const auto refuse = [&](std::string_view cause) {
    return Error{fmt::format("cannot {} {}: {}", binds ? "bind" : "connect to", endpoint, cause)};
  };
  // ZeroMQ deletes whatever is at the path.
  constexpr std::string_view ipc = "ipc://";
  if (std::error_code missing; binds && endpoint.starts_with(ipc)) {
    const auto status = std::filesystem::symlink_status(endpoint.substr(ipc.size()), missing);
    if (exists(status) && !is_socket(status)) throw refuse("there is a file at that path");
    if (isListenedOn(endpoint.substr(ipc.size()))) throw refuse("Address already in use");
  }
  try {
    if (endpoint.starts_with("tcp://[")) socket.set(zmq::sockopt::ipv6, true);
    retryIfInterrupted([&] { binds ? socket.bind(endpoint) : socket.connect(endpoint); });
  } catch (const zmq::error_t& error) {
    throw refuse(error.what());
  }
  if (!binds) connectsTo = endpoint;
}

void ExternalSocket::reconnect() {
  if (!connectsTo) return;
  const std::string endpoint = *connectsTo;
  // A SUB socket ignores a second connect to an endpoint that it still lists.
  while (zmq_disconnect(socket.handle(), endpoint.c_str()) != 0 && zmq_errno() == EINTR) {
  }
  attach(endpoint, false);
}

}  // namespace osprey::detail
