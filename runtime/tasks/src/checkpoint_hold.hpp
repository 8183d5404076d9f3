// Holds the records of an at-most-once sink until a checkpoint covers them.
#pragma once

#include <deque>
#include <osprey/detail/core/batch.hpp>
#include <osprey/detail/core/checkpoint_pacer.hpp>

namespace osprey::detail {

/// A job that resumes from that checkpoint does not give those records again. They are not saved,
/// so a crash loses the ones that the sink has not written yet.
class CheckpointHold {
 public:
  explicit CheckpointHold(const TaskContext& task) : pacer{task} {}

  [[nodiscard]] bool empty() const { return batches_.empty(); }

  /// Takes the batch's records.
  void add(Batch& batch) {
    pacer.hold(batch.bytes());
    batches_.emplace_back(batch.type()).swap(batch);
  }

  /// At a completion, calls `write(batch)` for each batch that came before its barrier.
  template <class Write>
  void control(const Control& message, Timestamp now, Write write) {
    pacer.control(message, now);
    if (message.kind == Control::Kind::Barrier) covered_ = batches_.size();
    if (message.kind != Control::Kind::Completion) return;
    for (; covered_ > 0; --covered_, batches_.pop_front()) write(batches_.front());
  }

  CheckpointPacer pacer;

 private:
  std::deque<Batch> batches_;
  std::size_t covered_ = 0;
};

}  // namespace osprey::detail
