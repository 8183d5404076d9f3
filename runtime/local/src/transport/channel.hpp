// The bounded, ordered channel from one task to another along one link.
#pragma once

#include <functional>
#include <list>

#include "tasks/send_credit.hpp"
#include "tasks/task.hpp"
#include "transport/sockets.hpp"

namespace osprey::detail {

/// The start of each message. It is sent as raw bytes, since both ends run the same executable.
struct MessageHeader {
  std::size_t sender = 0;  // the index among the receiver's senders
  std::uint64_t sequence = 0;
  std::optional<Control> control{};  // empty if the message is a batch
  Batch* batch = nullptr;            // set only within one process
  std::chrono::steady_clock::time_point sent{};
};

struct ChannelMessage {
  explicit ChannelMessage(zmq::message_t message);

  MessageHeader header;
  zmq::message_t frame;
};

/// The sender's end.
class Channel : public OutputChannel {
 public:
  /// `socket` leads to the receiver, and must outlive the channel.
  Channel(PushSocket& socket, std::size_t sender, QueueLimits limits)
      : sendCredit{limits}, socket_{&socket}, sender_{sender} {}

  using OutputChannel::send;
  void send(const Control& message) final;

  SendCredit sendCredit;

 protected:
  /// `frame` must start with room for the header.
  void transmit(MessageHeader header, std::span<char> frame);
  void transmit(const MessageHeader& header);
  [[nodiscard]] std::uint64_t sent() const { return sent_; }

 private:
  PushSocket* socket_;
  std::size_t sender_;
  std::atomic<std::uint64_t> sent_ = 0;
};

/// The receiver's end.
class ChannelReader {
 public:
  virtual ~ChannelReader() = default;
  /// Call it for each message as it arrives. Throws `Error` unless the message is the next in
  /// sequence.
  void arrived(const MessageHeader& header);
  /// Returns the message's batch, which is valid until `close`. `close` returns the batch's credit
  /// to the sender.
  virtual Batch& open(const ChannelMessage& incoming) = 0;
  virtual void close() = 0;

 private:
  std::uint64_t received_ = 0;
};

/// Both ends of a channel within one process. It owns the batches in flight and reuses them, so a
/// steady job allocates no buffers and a failed job leaks no records. Plain records are destroyed
/// by the sender when it reuses their batch, since `free` is slow for another thread's memory.
// NOLINTNEXTLINE(misc-multiple-inheritance)
class LocalChannel final : public Channel, public ChannelReader {
 public:
  using Channel::Channel;
  using Channel::send;

  void send(Batch& batch) override;
  Batch& open(const ChannelMessage& incoming) override;
  void close() override;

 private:
  Batch* opened_ = nullptr;
  std::size_t openedBytes_ = 0;
  /// What the records in the spare batches take. It stays within the queue's limit.
  std::atomic<std::size_t> spareBytes_ = 0;

  std::mutex mutex_;  // guards the rest
  std::list<Batch> owned_;
  std::vector<Batch*> spare_;
};

/// The sender's end of a channel to a task of another process.
class RemoteChannel final : public Channel {
 public:
  using Channel::Channel;
  using Channel::send;

  void send(Batch& batch) override;

 private:
  std::string frame_;
};

/// The receiver's end of a channel from a task of another process.
class RemoteChannelReader final : public ChannelReader {
 public:
  /// Must cause a call to `giveBack` on the sender's `SendCredit`.
  using ReturnCredit = std::function<void(std::size_t batches, std::size_t bytes)>;

  RemoteChannelReader(const RecordType& type, QueueLimits limits, ReturnCredit returnCredit)
      : batch_{type}, unreturnedCredit_{limits}, returnCredit_{std::move(returnCredit)} {}

  Batch& open(const ChannelMessage& incoming) override;
  void close() override;

 private:
  Batch batch_;
  std::size_t openedBytes_ = 0;
  UnreturnedCredit unreturnedCredit_;
  ReturnCredit returnCredit_;
};

}  // namespace osprey::detail
