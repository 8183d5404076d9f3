#include "transport/channel.hpp"

#include <fmt/format.h>

#include <cstring>

namespace osprey::detail {

static_assert(std::is_trivially_copyable_v<MessageHeader>);

ChannelMessage::ChannelMessage(zmq::message_t message) : frame{std::move(message)} {
  if (frame.size() < sizeof header) throw Error{"a message has no envelope"};
  std::memcpy(&header, frame.data(), sizeof header);
}

void Channel::send(const Control& message) { transmit({.control = message}); }

void Channel::transmit(const MessageHeader& header) {
  std::array<char, sizeof header> frame{};
  transmit(header, frame);
}

void Channel::transmit(MessageHeader header, std::span<char> frame) {
  header.sender = sender_;
  header.sequence = sent_++;
  header.sent = std::chrono::steady_clock::now();
  std::memcpy(frame.data(), &header, sizeof header);
  socket_->send({frame.data(), frame.size()});
}

void ChannelReader::arrived(const MessageHeader& header) {
  if (header.sequence != received_) {
    throw Error{fmt::format("message {} came where {} was due", header.sequence, received_)};
  }
  ++received_;
}

void LocalChannel::send(Batch& batch) {
  sendCredit.take(batch.bytes());
  std::unique_lock lock{mutex_};
  if (spare_.empty()) spare_.push_back(&owned_.emplace_back(batch.type()));
  Batch* carrier = spare_.back();
  spare_.pop_back();
  lock.unlock();

  spareBytes_ -= carrier->bytes();
  carrier->clear();
  carrier->swap(batch);
  transmit({.batch = carrier});
}

Batch& LocalChannel::open(const ChannelMessage& incoming) {
  // Reading the count also orders the sender's writes to the batch before the receiver's reads.
  if (incoming.header.sequence >= sent()) throw Error{"a message came that was never sent"};
  opened_ = incoming.header.batch;
  openedBytes_ = opened_->bytes();
  return *opened_;
}

void LocalChannel::close() {
  if (!opened_->type().ownsOnlyMemory || spareBytes_ + opened_->bytes() > sendCredit.limits().bytes)
    opened_->clear();
  spareBytes_ += opened_->bytes();
  {
    const std::scoped_lock lock{mutex_};
    spare_.push_back(opened_);
  }
  sendCredit.giveBack(1, openedBytes_);
}

void RemoteChannel::send(Batch& batch) {
  frame_.resize(sizeof(MessageHeader));
  Writer writer{frame_};
  batch.encode(writer);
  sendCredit.take(frame_.size());
  transmit({}, frame_);
}

Batch& RemoteChannelReader::open(const ChannelMessage& incoming) {
  Reader reader{incoming.frame.to_string_view().substr(sizeof(MessageHeader))};
  batch_.decode(reader);
  openedBytes_ = incoming.frame.size();
  return batch_;
}

void RemoteChannelReader::close() {
  batch_.clear();
  if (const auto due = unreturnedCredit_.add(openedBytes_)) returnCredit_(due->batches, due->bytes);
}

}  // namespace osprey::detail
