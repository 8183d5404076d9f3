#include "scout.hpp"

namespace osprey::detail {

Offsets shareOfPartitions(const TaskContext& task, std::int32_t count, std::int64_t offset) {
  Offsets owned;
  for (std::int32_t partition = 0; partition < count; ++partition) {
    if (task.owns(partition)) owned[partition] = offset;
  }
  return owned;
}

Scout::Scout(KafkaClient& client, const TaskContext& task, const Event& news, const Event& closed)
    : client_{&client},
      task_{&task},
      mostMessages_{static_cast<double>(client.number("queued.min.messages"))},
      mostBytes_{1000 * static_cast<double>(client.number("queued.max.messages.kbytes"))},
      thread_{[this, &news, &closed] {
        try {
          watch(closed, news);
        } catch (...) {
          failure_ = std::current_exception();
          failed_ = true;
          news.set();
        }
      }} {}

void Scout::watch(const Event& closed, const Event& news) {
  using Steady = std::chrono::steady_clock;
  const Duration interval = client_->settings().discovery;
  for (Steady::time_point due = Steady::now() + interval;;) {
    waitReadable({closed.descriptor(), nudged_.descriptor()},
                 std::max(due - Steady::now(), Duration::zero()));
    if (closed.isSet()) return;
    nudged_.reset();
    const bool looks = Steady::now() >= due;
    client_->poll();
    if (looks || count_ == 0) count_ = client_->partitionCount();
    // Any broker gives the count, and only a partition's leader its end.
    client_->offsetsAt(shareOfPartitions(*task_, count_, RD_KAFKA_OFFSET_END));
    if (!looks) continue;
    due = Steady::now() + interval;
    fresh_ = true;
    news.set();
  }
}

void Scout::noteTaken(std::size_t messages, std::size_t bytes) {
  taken_ += std::max(static_cast<double>(messages) / mostMessages_,
                     static_cast<double>(bytes) / mostBytes_);
  if (taken_ < 0.25) return;
  taken_ = 0;
  nudged_.set();
}

std::optional<std::int32_t> Scout::report() {
  if (failed_) std::rethrow_exception(failure_);
  if (!fresh_) return std::nullopt;
  fresh_ = false;
  return count_;
}

}  // namespace osprey::detail
