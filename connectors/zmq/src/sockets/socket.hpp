// A ZeroMQ socket to the outside, with a context of its own.
#pragma once

#include <osprey/kit/options.hpp>
#include <zmq.hpp>

namespace osprey::detail {

/// Returns the endpoint, with a plain port or `localhost` replaced by the loopback address. Throws
/// `UsageError` if the endpoint, `queueSize` or `heartbeatTimeout` is invalid.
std::string checkedEndpoint(const SocketOptions& options);

/// The key of the socket among the `KeptConnections`.
std::string connectionKey(std::string_view kind, const SocketOptions& options);

struct ExternalSocket {
  ExternalSocket(zmq::socket_type type, const SocketOptions& options);

  /// Binds or connects. Throws `Error` with the endpoint and the cause.
  void attach(const std::string& endpoint, bool binds);
  /// Drops the connection with all its queued messages, and connects again. It does nothing if the
  /// socket is bound.
  void reconnect();

  zmq::context_t context;
  zmq::socket_t socket;
  /// The endpoint that the socket has connected to. It is empty if the socket is bound.
  std::optional<std::string> connectsTo;
};

/// Repeats the call if a signal has interrupted it.
template <class Call>
auto retryIfInterrupted(Call call) {
  while (true) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

}  // namespace osprey::detail
