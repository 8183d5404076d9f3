// ZeroMQ's PUSH and PULL, as the engine uses them.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <osprey/core/time.hpp>
#include <osprey/detail/core/flush_flag.hpp>
#include <zmq.hpp>

namespace osprey::detail {

// Neither socket has a high-water mark, so neither drops a message. Once the context is shut down,
// their calls throw `Abandoned`.

/// One thread uses it at a time.
class PullSocket {
 public:
  explicit PullSocket(zmq::context_t& context);

  void bind(const std::string& endpoint);
  /// Returns a counter that every sender must raise after each message. `take` then knows without a
  /// system call that nothing has come.
  std::atomic<std::uint64_t>& countSends() { return sends_.emplace(0); }
  /// Gives nothing after `timeout`, or if a signal comes first.
  std::optional<zmq::message_t> take(std::optional<Duration> timeout);

 private:
  zmq::socket_t socket_;
  int timeout_ = -1;  // as last set
  std::uint64_t taken_ = 0;
  alignas(cacheLine) std::optional<std::atomic<std::uint64_t>> sends_;
};

/// Thread-safe. Senders share one socket, because a socket for each pair of tasks would soon use up
/// the process's file descriptors. ZeroMQ lets a socket change threads across a memory fence.
class PushSocket {
 public:
  /// Messages are queued until the other end has bound. `sends` is null, or what the receiver's
  /// `countSends` has returned.
  PushSocket(zmq::context_t& context, const std::string& endpoint,
             std::atomic<std::uint64_t>* sends = nullptr);

  /// Never blocks for long.
  void send(std::string_view bytes);

 private:
  std::mutex mutex_;
  std::atomic<std::uint64_t>* sends_;
  zmq::socket_t socket_;
};

}  // namespace osprey::detail
