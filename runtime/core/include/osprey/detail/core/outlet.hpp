// Where an operator puts its records: a batch that fills, and leaves when it is full or due.
#pragma once

#include <algorithm>
#include <functional>
#include <osprey/detail/core/batch.hpp>
#include <osprey/detail/core/control.hpp>
#include <osprey/detail/core/flush_flag.hpp>

namespace osprey::detail {

struct BatchLimits {
  std::size_t records;
  std::size_t bytes;
};

/// What an operator's batches carry beside records. They carry only what operators downstream need.
struct BatchFeatures {
  bool times = false;
  /// Every move of the watermark is marked, for timers that must fire exactly between two records.
  bool everyWatermark = false;
  bool splits = false;
  /// The stream has event time, whether or not anything downstream needs it.
  bool hasEventTime = false;
  /// The sources say when they have caught up with their input.
  bool silence = false;
};

/// Takes the batches and control messages that leave an outlet.
class Receiver {
 public:
  /// May move from the records, or swap the batch for an empty one. The caller clears it after.
  virtual void receive(Batch& batch) = 0;
  virtual void receive(const Control& message) = 0;
  /// Whether it can take a batch that `isShared`, and so needs no copy.
  [[nodiscard]] virtual bool takesSharedBatches() const { return false; }
  /// An empty name says that the split has ended.
  virtual void nameSplit(SplitId /*split*/, std::string_view /*name*/) {}

 protected:
  ~Receiver() = default;
};

/// An outlet always has room for one more record. `slot` and `commit` add one record, and `fill`
/// and `fillAtOnce` add a range of them. `forward` and `relay` pass on a whole batch of the input.
/// Only the task's thread may call it.
class alignas(cacheLine) Outlet {
 public:
  /// What the callback of `fill` returns for each row.
  struct FillResult {
    bool kept = true;
    std::size_t heapBytes = 0;
  };

  /// A watermark that stays `lag` behind the newest time, and no higher than `ceiling`.
  struct WatermarkRule {
    Duration lag;
    Timestamp ceiling;
    /// A later time may be a false jump, and is checked before it moves the watermark.
    Timestamp horizon = Timestamp::max();

    [[nodiscard]] Timestamp behind(Timestamp newest) const {
      return std::min(minus(newest, lag), ceiling);
    }
  };

  Outlet(const RecordType& type, BatchLimits limits, BatchFeatures features, FlushFlag& flushFlag,
         Receiver& receiver);
  Outlet(const Outlet&) = delete;
  Outlet& operator=(const Outlet&) = delete;

  /// Where to construct the next record. `T` must be the outlet's type.
  template <class T>
  [[nodiscard]] T* slot() const {
    return reinterpret_cast<T*>(batch_.data_) + batch_.size_;
  }

  /// Adds the record that has been constructed in `slot`. This may send the batch.
  void commit() {
    if (append() == end_ || flushFlag_->due()) [[unlikely]] {
      flushOrGrow();
    }
  }

  void commit(std::size_t heapBytes) {
    batch_.heapBytes_ += heapBytes;
    if (append() == end_ || batch_.heapBytes_ >= heapLimit_ || flushFlag_->due()) [[unlikely]] {
      flushOrGrow();
    }
  }

  /// Calls `make(slot, row)`, which returns a `FillResult`, for each row from `row` on. Stops at
  /// `end`, or when the batch is full or a flush is due, and returns the next row. If the batch
  /// carries times, each record gets `times[row]`. `make` must not use this outlet, since the loop
  /// keeps the outlet's counts in registers.
  template <class T, class Times, class Make>
  std::size_t fill(std::size_t row, std::size_t end, Times times, Make make) {
    mark();
    T* const records = batch_.records<T>().data();
    Timestamp* const stamps = features_.times ? batch_.times_ : nullptr;
    const std::size_t room = end_;
    const std::size_t heapLimit = heapLimit_;
    const FlushFlag& flushFlag = *flushFlag_;
    FlagStride stride = stride_;
    {
      Counts counts{batch_};
      for (bool goesOn = true; goesOn && row < end && counts.size < room;) {
        // These rows fit even if all are kept.
        const std::size_t first = row;
        const std::size_t stop =
            row + std::min({end - row, room - counts.size, stride.rows(flushFlag)});
        do {
          if (stamps != nullptr) stamps[counts.size] = times[row];
          const FillResult result = make(records + counts.size, row);
          counts.size += result.kept ? 1 : 0;
          counts.heapBytes += result.heapBytes;
          goesOn = result.heapBytes == 0 || counts.heapBytes < heapLimit;
        } while (++row < stop && goesOn);
        stride.count(row - first);
        goesOn &= !flushFlag.due();
      }
    }
    stride_ = stride;
    flushOrGrow();
    return row;
  }

  /// For a spout. Calls `make(slots)` once, with up to `most` slots. It must construct a record in
  /// each, or in none if it throws, and return their heap bytes. Returns the number of records.
  template <class T, class Make>
  std::size_t fillAtOnce(std::size_t most, Make make) {
    const std::span<T> slots{slot<T>(), std::min(most, end_ - batch_.size_)};
    batch_.heapBytes_ += make(slots);
    batch_.size_ += slots.size();
    flushOrGrow();
    return slots.size();
  }

  /// Whether `forward` suits this batch of the input. Small ones should be gathered instead.
  [[nodiscard]] bool canForward(const Batch& batch) const;
  /// Sends `batch` on with its times and watermarks, without moving its records.
  void forward(Batch& batch);

  /// Forwards `batch` without moving its records, and gives each the time `timeOf(row)`. `newest`
  /// is the latest time before this batch, and the result is the latest time after it. The
  /// watermark follows that time by `rule`. If any time is past `rule.horizon`, `isPlausible(time)`
  /// is called for each record in turn, and a time that it rejects does not count as the latest.
  template <class TimeOf, class IsPlausible>
  Timestamp relay(Batch& batch, Timestamp newest, WatermarkRule rule, TimeOf timeOf,
                  IsPlausible isPlausible) {
    if (!batch_.empty()) flush();
    Timestamp* const times = batch.times_;
    const std::size_t rows = batch.size();
#pragma GCC unroll 4
    for (std::size_t row = 0; row < rows; ++row) times[row] = timeOf(row);
    return relayTimed(batch, newest, rule, std::ref(isPlausible));
  }

  /// The records from here on have this time.
  void stamp(Timestamp time) { time_ = time; }

  /// The records from here on come after this watermark, unless a later one was given before.
  void advance(Timestamp watermark) {
    if (watermark <= watermark_ || !features_.times) return;
    if (expectsEnd_ && watermark == Timestamp::max()) return;
    if (watermark > hold_) [[unlikely]] {
      heldBack_ = std::max(heldBack_, watermark);
      return advance(hold_);
    }
    watermark_ = watermark;
    markUpTo_ = features_.everyWatermark ? Timestamp::max() : justBefore(watermark);
  }

  /// Until the next call, the watermark does not pass `time` and the stream is not reported as
  /// idle. `Timestamp::max()` releases the hold.
  void holdWatermark(Timestamp time);
  [[nodiscard]] Timestamp watermarkHold() const { return hold_; }

  /// What the next record is stamped with. Throws `Error` if the stream has no event time.
  [[nodiscard]] Timestamp time() const {
    if (!features_.hasEventTime) refuseUntimed();
    return time_;
  }

  /// For records that do not come from one input record: gives them the latest time so far, so that
  /// they are not late.
  void stampLatest() { stamp(std::max(time_, std::min(watermark_, justBefore(Timestamp::max())))); }

  /// Says that the end of the stream will follow. The end then replaces the infinite watermark, so
  /// that the records which operators downstream emit at their own end are not late.
  void expectEnd() { expectsEnd_ = true; }

  /// The records from here on belong to this split.
  void enterSplit(SplitId split);
  /// Sets the name that the job's status shows for the split, until the split ends.
  void nameSplit(SplitId split, std::string_view name);
  /// Sends the buffered records, and then the message.
  void announce(const Control& message);

  /// Sends the buffered records. Does nothing while an earlier batch is still being received.
  void flush();

  [[nodiscard]] FlushFlag& flushFlag() const { return *flushFlag_; }
  [[nodiscard]] bool carriesSplits() const { return features_.splits; }
  [[nodiscard]] bool holdsRecords() const { return batch_.size_ > 0; }
  [[nodiscard]] std::uint64_t batchesSent() const { return batchesSent_; }
  [[nodiscard]] Timestamp watermark() const { return watermark_; }

 private:
  /// A local copy of a batch's counts for a loop. They are written back however the loop ends.
  struct Counts {
    Batch& batch;
    std::size_t size = batch.size_;
    std::size_t heapBytes = batch.heapBytes_;

    ~Counts() {
      batch.size_ = size;
      batch.heapBytes_ = heapBytes;
    }
  };

  /// Adds the record in the slot to the batch, and returns the batch's new size.
  std::size_t append() {
    if (features_.times) {
      batch_.times_[batch_.size_] = time_;
      if (time_ <= markUpTo_) [[unlikely]] {
        mark();
      }
    }
    return ++batch_.size_;
  }

  /// Marks the watermark before the next record, unless it has been marked.
  void mark() { mark(batch_, batch_.size_); }
  void mark(Batch& batch, std::size_t row);
  /// The rest of `relay`, once the batch has its times.
  Timestamp relayTimed(Batch& batch, Timestamp newest, WatermarkRule rule,
                       const std::function<bool(Timestamp)>& isPlausible);
  /// Marks the watermark before each record that needs it, and returns the latest time. It stops
  /// early only after a time that is past the horizon.
  Timestamp markLateRecords(Batch& batch, Timestamp newest, WatermarkRule rule);
  /// The slow path of `relay`, which checks each time. The marks that the batch has are kept.
  Timestamp markCheckingJumps(Batch& batch, Timestamp newest, WatermarkRule rule,
                              const std::function<bool(Timestamp)>& isPlausible);
  [[noreturn]] static void refuseUntimed();
  /// Sends the batch if it is full, or else makes room in it. Then flushes the task if that is due.
  void flushOrGrow();
  void sendInPlace(Batch& batch);
  void resetBatch();
  void updateLimits();

  Batch batch_;
  std::size_t end_ = 0;  // the size at which the batch must grow or leave
  std::size_t heapLimit_ = 0;
  FlushFlag* flushFlag_;
  FlagStride stride_;
  Timestamp time_ = Timestamp::min();
  Timestamp markUpTo_ = Timestamp::min();  // a record with a later time needs no mark
  Timestamp watermark_ = Timestamp::min();
  Timestamp marked_ = Timestamp::min();  // the last watermark that was put in a batch
  BatchFeatures features_;
  bool sending_ = false;
  bool expectsEnd_ = false;
  BatchLimits limits_;
  Receiver* receiver_;
  SplitId split_ = wholeInput;
  std::uint64_t batchesSent_ = 0;
  Timestamp hold_ = Timestamp::max();
  Timestamp heldBack_ = Timestamp::min();  // the greatest watermark that the hold has stopped
  bool idleHeldBack_ = false;
};

}  // namespace osprey::detail
