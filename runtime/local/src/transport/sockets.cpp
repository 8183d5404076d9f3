#include "transport/sockets.hpp"

#include <algorithm>
#include <limits>

#include "tasks/stage.hpp"

namespace osprey::detail {
namespace {

/// Returns false if the call timed out, or a signal interrupted it.
template <class Call>
bool attempt(Call call) {
  try {
    return call().has_value();
  } catch (const zmq::error_t& error) {
    if (error.num() == EINTR) return false;
    if (error.num() == ETERM) throw Abandoned{};
    throw;
  }
}

template <class Call>
void retry(Call call) {
  while (!attempt([&] { return call(), std::optional{true}; })) {
  }
}

int millisecondsOf(std::optional<Duration> timeout) {
  if (!timeout) return -1;
  const auto count = std::chrono::ceil<std::chrono::milliseconds>(*timeout).count();
  return static_cast<int>(std::clamp<std::int64_t>(count, 0, std::numeric_limits<int>::max()));
}

}  // namespace

PullSocket::PullSocket(zmq::context_t& context) : socket_{context, zmq::socket_type::pull} {
  socket_.set(zmq::sockopt::rcvhwm, 0);
  socket_.set(zmq::sockopt::linger, 0);
}

void PullSocket::bind(const std::string& endpoint) {
  retry([&] { socket_.bind(endpoint); });
}

std::optional<zmq::message_t> PullSocket::take(std::optional<Duration> timeout) {
  const int milliseconds = millisecondsOf(timeout);
  if (milliseconds == 0 && sends_ && *sends_ <= taken_) return std::nullopt;
  zmq::message_t frame;
  const bool received = attempt([&] {
    if (milliseconds != 0 && milliseconds != timeout_) {
      socket_.set(zmq::sockopt::rcvtimeo, milliseconds);
      timeout_ = milliseconds;
    }
    return socket_.recv(frame,
                        milliseconds == 0 ? zmq::recv_flags::dontwait : zmq::recv_flags::none);
  });
  taken_ += received ? 1 : 0;
  return received ? std::optional{std::move(frame)} : std::nullopt;
}

PushSocket::PushSocket(zmq::context_t& context, const std::string& endpoint,
                       std::atomic<std::uint64_t>* sends)
    : sends_{sends}, socket_{context, zmq::socket_type::push} {
  socket_.set(zmq::sockopt::sndhwm, 0);
  socket_.set(zmq::sockopt::linger, 0);
  // Processes bind at about the same time, and the usual 100 ms would hold up every start.
  socket_.set(zmq::sockopt::reconnect_ivl, 1);
  socket_.set(zmq::sockopt::reconnect_ivl_max, 50);
  retry([&] { socket_.connect(endpoint); });
}

void PushSocket::send(std::string_view bytes) {
  const std::scoped_lock lock{mutex_};
  retry([&] { socket_.send(zmq::buffer(bytes)); });
  if (sends_ != nullptr) ++*sends_;
}

}  // namespace osprey::detail
