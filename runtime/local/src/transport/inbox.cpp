#include "transport/inbox.hpp"

namespace osprey::detail {

void Inbox::addSender(std::size_t link, ChannelReader& reader) {
  links_.push_back(link);
  senders_.push_back({&reader});
}

ChannelReader& Inbox::readerOf(const ChannelMessage& incoming) const {
  return *senders_.at(incoming.header.sender).reader;
}

std::optional<ChannelMessage> Inbox::take(std::optional<Duration> timeout, InputGate& gate) {
  // The caller has now handled the barrier that the previous call returned.
  if (barriers_ == senders_.size()) {
    barriers_ = 0;
    for (Sender& each : senders_) each.phase = Phase::BeforeBarrier;
    std::ranges::move(std::exchange(released_, {}), std::back_inserter(held_));
    released_.swap(held_);
    gate.release();
    timeout = Duration::zero();
  }
  for (; std::optional<ChannelMessage> incoming = next(timeout); timeout = Duration::zero()) {
    Phase& phase = senders_[incoming->header.sender].phase;
    if (phase == Phase::Passing && incoming->header.control) phase = Phase::Held;
    if (phase == Phase::Held) {
      held_.push_back(std::move(*incoming));
    } else if (isDue(incoming->header, gate)) {
      return incoming;
    }
  }
  return std::nullopt;
}

std::optional<ChannelMessage> Inbox::next(std::optional<Duration> timeout) {
  std::optional<ChannelMessage> incoming;
  if (!released_.empty()) {
    incoming = std::move(released_.front());
    released_.pop_front();
  } else if (std::optional<zmq::message_t> frame = socket.take(timeout);
             frame && frame->to_string_view() != wakeupMessage) {
    incoming.emplace(std::move(*frame));
    readerOf(*incoming).arrived(incoming->header);
  }
  return incoming;
}

bool Inbox::isDue(const MessageHeader& header, InputGate& gate) {
  const Control message = header.control.value_or(Control{});
  if (message.kind == Control::Kind::Completion) {
    return message.id > std::exchange(completed_, std::max(completed_, message.id));
  }
  if (message.kind != Control::Kind::Barrier) return true;
  senders_[header.sender].phase = aligned_ ? Phase::Held : Phase::Passing;
  // A watermark from after the barrier would make the records that are replayed late.
  if (!aligned_) gate.withhold(header.sender);
  return ++barriers_ == senders_.size();
}

}  // namespace osprey::detail
