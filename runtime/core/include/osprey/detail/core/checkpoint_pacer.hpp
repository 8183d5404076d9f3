// Asks for checkpoints on behalf of a sink that holds records until one is stored.
#pragma once

#include <osprey/core/task_context.hpp>
#include <osprey/detail/core/control.hpp>

namespace osprey::detail {

/// A requested checkpoint pauses the sources. So after each checkpoint, the next request waits ten
/// times as long as that one took, unless much is held. Only the task's thread may call it.
class CheckpointPacer {
 public:
  /// `task` must outlive it.
  explicit CheckpointPacer(const TaskContext& task) : task_{&task} {}

  /// Notes that the sink holds this many more bytes for the next checkpoint.
  void hold(std::size_t bytes);
  void control(const Control& message, Timestamp now);

  /// When `request` is to be called.
  [[nodiscard]] std::optional<Timestamp> deadline() const;
  void request();

 private:
  const TaskContext* task_;
  std::optional<std::size_t> heldBytes_;  // since the last barrier
  bool requested_ = false;
  std::optional<Timestamp> barrierAt_;
  Timestamp earliest_ = Timestamp::min();
};

}  // namespace osprey::detail
