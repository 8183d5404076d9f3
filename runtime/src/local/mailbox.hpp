// A task's one way in: a ZeroMQ `inproc` socket that carries the addresses of batches.
#pragma once

#include <mutex>
#include <optional>
#include <osprey/runtime/batch.hpp>
#include <osprey/runtime/control.hpp>
#include <zmq.hpp>

namespace osprey::detail {

class Channel;

/// Sent as its bytes.
struct Message {
  Channel* channel = nullptr;
  std::uint64_t sequence = 0;
  Batch* batch = nullptr;  // null in a control message
  Control control{};
  std::chrono::steady_clock::time_point sent{};
};

/// Has no bound of its own, since each channel limits what it posts. Once the context is shut
/// down, both calls throw `Abandoned`.
class Mailbox {
 public:
  /// `name` must be unique in the context.
  Mailbox(zmq::context_t& context, const std::string& name);

  /// For any thread. Never blocks for long.
  void post(const Message& message);
  /// For the task's thread. Gives nothing after `timeout`, or if a signal comes first.
  std::optional<Message> take(std::optional<Duration> timeout);

 private:
  zmq::socket_t pull_;
  int timeout_ = -1;  // as last set on `pull_`
  // The senders share one socket, because a socket for each pair of tasks would soon use up the
  // process's file descriptors. ZeroMQ lets a socket change threads across a memory fence.
  std::mutex pushing_;
  zmq::socket_t push_;
};

}  // namespace osprey::detail
