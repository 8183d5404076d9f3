#include "channel.hpp"

#include <fmt/format.h>

#include <osprey/runtime/stage.hpp>

namespace osprey::detail {

void Channel::send(Batch& batch) {
  std::unique_lock lock{mutex_};
  if (owned_.size() - spare_.size() >= limits_.batches || bytes_ >= limits_.bytes) {
    // Waking for each free place would cost a context switch for each batch.
    room_.wait(lock, [&] { return abandoned_ || halfEmpty(); });
  }
  if (abandoned_) throw Abandoned{};
  if (spare_.empty()) spare_.push_back(&owned_.emplace_back(batch.type()));
  Batch* carrier = spare_.back();
  spare_.pop_back();
  bytes_ += batch.bytes();
  lock.unlock();

  carrier->swap(batch);
  post(carrier, {});
}

void Channel::send(const Control& message) { post(nullptr, message); }

void Channel::post(Batch* batch, const Control& message) {
  mailbox_->post({this, sent_++, batch, message, std::chrono::steady_clock::now()});
}

void Channel::arrived(const Message& message) {
  // Reading `sent_` also orders the sender's writes to the batch before the receiver's reads.
  if (message.sequence >= sent_ || message.sequence != received_) {
    throw Error{fmt::format("message {} came where {} was due", message.sequence, received_)};
  }
  ++received_;
}

void Channel::giveBack(Batch& batch, std::size_t bytes) {
  batch.clear();
  std::unique_lock lock{mutex_};
  spare_.push_back(&batch);
  bytes_ -= bytes;
  if (!halfEmpty()) return;
  lock.unlock();
  room_.notify_one();
}

void Channel::abandon() {
  const std::scoped_lock lock{mutex_};
  abandoned_ = true;
  room_.notify_one();
}

bool Channel::halfEmpty() const {
  return owned_.size() - spare_.size() <= limits_.batches / 2 && bytes_ <= limits_.bytes / 2;
}

}  // namespace osprey::detail
