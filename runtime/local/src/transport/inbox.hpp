// The single input of a task. It receives the messages of all its senders, and aligns their
// barriers.
#pragma once

#include <deque>

#include "tasks/input_gate.hpp"
#include "transport/channel.hpp"

namespace osprey::detail {

/// Messages that follow a sender's barrier are held here, undecoded, until all senders' barriers
/// have arrived. That sender then runs out of credit and blocks. Only the task's thread may call
/// it.
class Inbox {
 public:
  /// Sent to the socket, this makes `take` return.
  static constexpr std::string_view wakeupMessage{};

  /// If not `aligned`, records may overtake a pending barrier, but control messages may not.
  Inbox(zmq::context_t& context, bool aligned) : socket{context}, aligned_{aligned} {}

  /// `reader` must outlive the inbox. Senders are numbered from 0, in the order of these calls.
  void addSender(std::size_t link, ChannelReader& reader);
  [[nodiscard]] std::span<const std::size_t> links() const { return links_; }
  [[nodiscard]] ChannelReader& readerOf(const ChannelMessage& incoming) const;

  /// Returns nothing after `timeout`, or sometimes sooner. It returns each barrier once, when the
  /// last sender has sent it, and each completion once, when the first sender has.
  std::optional<ChannelMessage> take(std::optional<Duration> timeout, InputGate& gate);

  PullSocket socket;

 private:
  enum class Phase : std::uint8_t { BeforeBarrier, Passing, Held };

  struct Sender {
    ChannelReader* reader;
    Phase phase = Phase::BeforeBarrier;
  };

  std::optional<ChannelMessage> next(std::optional<Duration> timeout);
  bool isDue(const MessageHeader& header, InputGate& gate);

  bool aligned_;
  std::vector<std::size_t> links_;
  std::vector<Sender> senders_;
  std::size_t barriers_ = 0;
  std::uint64_t completed_ = 0;
  std::deque<ChannelMessage> held_;
  std::deque<ChannelMessage> released_;
};

}  // namespace osprey::detail
