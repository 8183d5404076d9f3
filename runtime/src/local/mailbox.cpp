#include "mailbox.hpp"

#include <algorithm>
#include <limits>
#include <osprey/runtime/stage.hpp>

namespace osprey::detail {
namespace {

static_assert(std::is_trivially_copyable_v<Message>);

/// Whether the call did its work. It did not if it timed out or a signal interrupted it.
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

Mailbox::Mailbox(zmq::context_t& context, const std::string& name)
    : pull_{context, zmq::socket_type::pull}, push_{context, zmq::socket_type::push} {
  pull_.set(zmq::sockopt::rcvhwm, 0);
  push_.set(zmq::sockopt::sndhwm, 0);
  push_.set(zmq::sockopt::linger, 0);
  retry([&] { pull_.bind("inproc://" + name); });
  retry([&] { push_.connect("inproc://" + name); });
}

void Mailbox::post(const Message& message) {
  const std::scoped_lock lock{pushing_};
  retry([&] { push_.send(zmq::const_buffer{&message, sizeof message}); });
}

std::optional<Message> Mailbox::take(std::optional<Duration> timeout) {
  const int milliseconds = millisecondsOf(timeout);
  Message message;
  const bool received = attempt([&] {
    if (milliseconds != 0 && milliseconds != timeout_) {
      pull_.set(zmq::sockopt::rcvtimeo, milliseconds);
      timeout_ = milliseconds;
    }
    return pull_.recv(zmq::mutable_buffer{&message, sizeof message},
                      milliseconds == 0 ? zmq::recv_flags::dontwait : zmq::recv_flags::none);
  });
  return received ? std::optional{message} : std::nullopt;
}

}  // namespace osprey::detail
