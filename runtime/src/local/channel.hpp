// The bounded, ordered path from one task to another along one link.
#pragma once

#include <condition_variable>
#include <list>
#include <osprey/runtime/settings.hpp>

#include "mailbox.hpp"

namespace osprey::detail {

/// Owns the batches that are on their way, and lends them out again when they come back, so a
/// steady job allocates no buffers and a failed one leaks no records.
class Channel {
 public:
  Channel(Mailbox& mailbox, std::size_t sender, QueueLimits limits)
      : mailbox_{&mailbox}, sender_{sender}, limits_{limits} {}

  // For the sender.
  /// Waits for room, and swaps `batch` for an empty one. Throws `Abandoned` after `abandon`.
  void send(Batch& batch);
  void send(const Control& message);

  // For the receiver.
  /// Which of the receiver's senders is at the other end.
  [[nodiscard]] std::size_t sender() const { return sender_; }
  /// Call for each message before using it. Throws `Error` unless it is the next in order.
  void arrived(const Message& message);
  /// `bytes` is what the batch held when it arrived.
  void giveBack(Batch& batch, std::size_t bytes);

  /// For any thread.
  void abandon();

 private:
  void post(Batch* batch, const Control& message);
  [[nodiscard]] bool halfEmpty() const;

  Mailbox* mailbox_;
  std::size_t sender_;
  QueueLimits limits_;
  std::atomic<std::uint64_t> sent_ = 0;
  std::uint64_t received_ = 0;

  std::mutex mutex_;  // guards the rest
  std::condition_variable room_;
  std::list<Batch> owned_;
  std::vector<Batch*> spare_;
  std::size_t bytes_ = 0;
  bool abandoned_ = false;
};

}  // namespace osprey::detail
