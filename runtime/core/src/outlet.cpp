#include <algorithm>
#include <osprey/config/error.hpp>
#include <osprey/detail/core/outlet.hpp>

namespace osprey::detail {
namespace {

/// A buffer starts small and doubles, since a wide shuffle has many outlets that get few records.
constexpr std::size_t firstCapacity = 16;

}  // namespace

Outlet::Outlet(const RecordType& type, BatchLimits limits, BatchFeatures features,
               FlushFlag& flushFlag, Receiver& receiver)
    : batch_{type},
      flushFlag_{&flushFlag},
      features_{features},
      limits_{limits},
      receiver_{&receiver} {
  limits_.records = std::clamp<std::size_t>(limits.bytes / type.size, 1, limits.records);
  resetBatch();
}

void Outlet::enterSplit(SplitId split) {
  if (split == split_ || !features_.splits) return;
  flush();
  split_ = split;
}

void Outlet::nameSplit(SplitId split, std::string_view name) {
  if (features_.splits) receiver_->nameSplit(split, name);
}

void Outlet::holdWatermark(Timestamp time) {
  if (!features_.hasEventTime) refuseUntimed();
  hold_ = time;
  advance(heldBack_);
  if (idleHeldBack_) announce({Control::Kind::Idle});
}

void Outlet::refuseUntimed() {
  throw Error{"it uses the event time of a stream that has none: call eventTime before it"};
}

void Outlet::announce(const Control& message) {
  using enum Control::Kind;
  if ((message.kind == SplitOpened || message.kind == SplitEnded) && !features_.splits) return;
  if (message.kind == CaughtUp && !features_.silence) return;
  if (message.kind == Idle) idleHeldBack_ = hold_ != Timestamp::max();
  if (message.kind == Idle && idleHeldBack_) return;
  if (message.kind == Active && std::exchange(idleHeldBack_, false)) return;
  flush();
  receiver_->receive(message);
}

void Outlet::flush() {
  if (sending_) return;
  mark();
  if (batch_.empty()) return;
  batch_.split = split_;
  sending_ = true;
  ++batchesSent_;
  try {
    receiver_->receive(batch_);
  } catch (...) {
    resetBatch();  // the user's code may catch this and push again
    throw;
  }
  resetBatch();
}

void Outlet::mark(Batch& batch, std::size_t row) {
  markUpTo_ = Timestamp::min();
  if (watermark_ <= marked_) return;
  if (!batch.marks.empty() && batch.marks.back().row == row) batch.marks.pop_back();
  batch.marks.push_back({row, watermark_});
  marked_ = watermark_;
}

bool Outlet::canForward(const Batch& batch) const {
  return 2 * batch.size() >= limits_.records &&
         (batch.marks.empty() || batch.marks.back().watermark < Timestamp::max());
}

void Outlet::forward(Batch& batch) {
  flush();
  batch.timed_ = features_.times;
  std::erase_if(batch.marks, [this](const Mark& mark) {
    return !features_.times || mark.watermark <= watermark_;
  });
  if (!batch.marks.empty()) marked_ = watermark_ = batch.marks.back().watermark;
  sendInPlace(batch);
}

Timestamp Outlet::relayTimed(Batch& batch, Timestamp newest, WatermarkRule rule,
                             const std::function<bool(Timestamp)>& isPlausible) {
  batch.timed_ = features_.times;
  batch.marks.clear();
  mark(batch, 0);
  const std::span<const Timestamp> times{batch.times_, batch.size()};
  const bool needsNoMarks = !features_.everyWatermark && !times.empty() &&
                            times.front() >= minus(newest, rule.lag) && ascend(times);
  Timestamp latest =
      needsNoMarks ? std::max(newest, times.back()) : markLateRecords(batch, newest, rule);
  if (latest > rule.horizon) latest = markCheckingJumps(batch, newest, rule, isPlausible);
  advance(rule.behind(latest));
  sendInPlace(batch);
  return latest;
}

Timestamp Outlet::markLateRecords(Batch& batch, Timestamp newest, WatermarkRule rule) {
  // In unsigned numbers, the distance from a time to a later one cannot overflow.
  const auto ticks = [](auto span) { return static_cast<std::uint64_t>(span.count()); };
  const std::uint64_t marksFrom = features_.everyWatermark ? 0 : ticks(rule.lag) + 1;
  const std::span<const Timestamp> times{batch.times_, batch.size()};
  for (std::size_t row = 0; row < times.size(); ++row) {
    const Timestamp before = std::exchange(newest, std::max(newest, times[row]));
    if (ticks(newest.time_since_epoch()) - ticks(times[row].time_since_epoch()) >= marksFrom)
        [[unlikely]] {
      if (before > rule.horizon) break;
      advance(rule.behind(before));
      mark(batch, row);
    }
  }
  return newest;
}

Timestamp Outlet::markCheckingJumps(Batch& batch, Timestamp newest, WatermarkRule rule,
                                    const std::function<bool(Timestamp)>& isPlausible) {
  const std::size_t marked = batch.marks.empty() ? 0 : batch.marks.back().row;
  for (std::size_t row = 0; row < batch.size(); ++row) {
    const Timestamp time = batch.times_[row];
    advance(rule.behind(newest));
    if (row > marked && time <= markUpTo_) mark(batch, row);
    if (isPlausible(time)) newest = std::max(newest, time);
  }
  return newest;
}

void Outlet::flushOrGrow() {
  if (batch_.size_ == limits_.records || batch_.bytes() >= limits_.bytes) {
    flush();
  } else {
    if (batch_.size_ == end_) batch_.reserve(std::min(2 * batch_.size_, limits_.records));
    updateLimits();
  }
  flushFlag_->check();
}

void Outlet::sendInPlace(Batch& batch) {
  batch_.swap(batch);
  flush();
  // The sender gets its own buffer back, since that buffer is in the cache.
  batch_.swap(batch);
  resetBatch();
  flushFlag_->check();
}

void Outlet::resetBatch() {
  sending_ = false;
  batch_.clear();
  batch_.timed_ = features_.times;
  batch_.reserve(std::min(firstCapacity, limits_.records));
  updateLimits();
}

void Outlet::updateLimits() {
  end_ = std::min(batch_.capacity_, limits_.records);
  heapLimit_ = limits_.bytes - (batch_.size_ * batch_.type().size);
}

}  // namespace osprey::detail
