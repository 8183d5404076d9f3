// Where an operator puts its records: a batch that fills, and leaves when it is full or due.
#pragma once

#include <algorithm>
#include <osprey/runtime/batch.hpp>
#include <osprey/runtime/control.hpp>
#include <osprey/runtime/pulse.hpp>

namespace osprey::detail {

struct BatchLimits {
  std::size_t records;
  std::size_t bytes;
};

/// What an operator's batches carry beside records. It is no more than those downstream need.
struct Carriage {
  bool times = false;
  /// A mark wherever the watermark moves, for timers that must fall exactly between two records.
  bool everyWatermark = false;
  bool splits = false;
};

class Receiver {
 public:
  /// May move from the records, or swap the batch for an empty one. The caller clears it after.
  virtual void receive(Batch& batch) = 0;
  virtual void receive(const Control& message) = 0;

 protected:
  ~Receiver() = default;
};

/// Always has room for one more record: construct it in `slot()`, then `commit` it.
class alignas(cacheLine) Outlet {
 public:
  Outlet(const RecordType& type, BatchLimits limits, Carriage carriage, Pulse& pulse,
         Receiver& receiver);
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;
  ~Outlet();

  [[nodiscard]] void* slot() const { return next_; }

  /// `size` is that of a record, or 0 to give up a record that needs no destructor.
  void commit(std::size_t size) {
    next_ += size;
    if (next_ == end_ || pulse_->due()) [[unlikely]] {
      spill();
    }
  }

  void commit(std::size_t size, std::size_t heapBytes) {
    next_ += size;
    heapBytes_ += heapBytes;
    if (next_ == end_ || heapBytes_ >= heapLimit_ || pulse_->due()) [[unlikely]] {
      spill();
    }
  }

  /// The records from here on have this time.
  void stamp(Timestamp time) {
    if (time == time_ || !carriage_.times) return;
    settle();
    time_ = time;
  }

  /// The records from here on come after this watermark, unless a later one was given before.
  void advance(Timestamp watermark) {
    if (watermark <= watermark_ || !carriage_.times) return;
    if (ending_ && watermark == Timestamp::max()) return;
    settle();
    watermark_ = watermark;
  }

  /// For records that come from no one input record: gives them the latest time so far, so that
  /// they are not late.
  void stampLatest() { stamp(std::max(time_, std::min(watermark_, justBefore(Timestamp::max())))); }

  /// The end of the stream will follow, and stands for the infinite watermark. So what the
  /// operators downstream emit at their own end is not late.
  void expectEnd() { ending_ = true; }

  /// The records from here on belong to this split.
  void enterSplit(SplitId split);
  /// Sends the message, behind the records so far.
  void announce(const Control& message);

  /// Sends what it holds. Does nothing while an earlier batch is still being received.
  void flush();

  [[nodiscard]] Pulse& pulse() const { return *pulse_; }
  [[nodiscard]] Timestamp watermark() const { return watermark_; }

 private:
  void spill();
  void settle() {
    if (next_ != settled_) settleRows();
  }
  void settleRows();
  void restart();
  void aim();

  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  std::size_t heapBytes_ = 0;
  std::size_t heapLimit_ = 0;
  Pulse* pulse_;

  Batch batch_;
  BatchLimits limits_;
  Receiver* receiver_;
  bool sending_ = false;
  bool ending_ = false;
  Carriage carriage_;
  SplitId split_ = wholeInput;
  std::byte* settled_ = nullptr;  // the batch knows of the records before this
  Timestamp time_ = Timestamp::min();
  Timestamp watermark_ = Timestamp::min();
  Timestamp marked_ = Timestamp::min();  // the last watermark that was put in a batch
};

/// Hands the times and watermarks of a batch on to the records that are made from its rows.
class Timeline {
 public:
  explicit Timeline(const Batch& batch)
      : times_{batch.times.empty() ? nullptr : batch.times.data()}, marks_{batch.marks} {}

  /// What the outlets get next was made from `row`. Rows must come in order.
  void enter(std::size_t row, std::span<Outlet* const> outlets) {
    if (times_ == nullptr) return;
    const Timestamp watermark = watermarkAt(row);
    for (Outlet* outlet : outlets) {
      outlet->advance(watermark);
      outlet->stamp(times_[row]);
    }
  }

  /// Call after the last row, for every outlet.
  void leave(Outlet& outlet) const { outlet.advance(lastWatermark()); }

  /// The last mark at or before `row`, or the earliest time if there is none.
  Timestamp watermarkAt(std::size_t row) {
    for (; !marks_.empty() && marks_.front().row <= row; marks_ = marks_.subspan(1)) {
      watermark_ = marks_.front().watermark;
    }
    return watermark_;
  }

  [[nodiscard]] Timestamp lastWatermark() const {
    return marks_.empty() ? watermark_ : marks_.back().watermark;
  }

  /// The earliest time, if the stream has no event time.
  [[nodiscard]] Timestamp timeAt(std::size_t row) const {
    return times_ == nullptr ? Timestamp::min() : times_[row];
  }

 private:
  const Timestamp* times_;
  std::span<const Mark> marks_;  // those after the last row entered
  Timestamp watermark_ = Timestamp::min();
};

}  // namespace osprey::detail
