// Where an operator puts its records: a batch that fills, and leaves when it is full or due.
#pragma once

#include <osprey/runtime/batch.hpp>
#include <osprey/runtime/pulse.hpp>

namespace osprey::detail {

struct BatchLimits {
  std::size_t records;
  std::size_t bytes;
};

class Receiver {
 public:
  /// May move from the records, or swap the batch for an empty one. The caller clears it after.
  virtual void receive(Batch& batch) = 0;

 protected:
  ~Receiver() = default;
};

/// Always has room for one more record: construct it in `slot()`, then `commit` it.
class alignas(cacheLine) Outlet {
 public:
  Outlet(const RecordType& type, BatchLimits limits, Pulse& pulse, Receiver& receiver);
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
  void stamp(Timestamp time);
  /// The records from here on come after this watermark, unless a later one was given before.
  void advance(Timestamp watermark);
  /// The records from here on belong to this split.
  void enterSplit(SplitId split);

  /// Sends what it holds. Does nothing while an earlier batch is still being received.
  void flush();

  [[nodiscard]] Pulse& pulse() const { return *pulse_; }

 private:
  void spill();
  void settle();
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
  bool timed_ = false;
  SplitId split_ = 0;
  Timestamp time_{};
  Timestamp watermark_ = Timestamp::min();
  Timestamp marked_ = Timestamp::min();  // the last watermark that was put in a batch
};

/// Hands the times and watermarks of a batch on to the records that are made from its rows.
class Timeline {
 public:
  explicit Timeline(const Batch& batch) : batch_{&batch}, timed_{!batch.times.empty()} {}

  /// What the outlets get next was made from `row`. Rows must come in order.
  void enter(std::size_t row, std::span<Outlet* const> outlets) {
    if (timed_) passed_ = stamp(*batch_, row, passed_, outlets);
  }

  /// Call after the last row, for every outlet.
  void leave(Outlet& outlet) const {
    if (!batch_->marks.empty()) outlet.advance(batch_->marks.back().watermark);
  }

 private:
  static std::size_t stamp(const Batch& batch, std::size_t row, std::size_t passed,
                           std::span<Outlet* const> outlets);

  const Batch* batch_;
  bool timed_;
  std::size_t passed_ = 0;  // how many marks lie at or before the last row entered
};

}  // namespace osprey::detail
