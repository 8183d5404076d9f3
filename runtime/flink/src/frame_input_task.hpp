// The task of a stage whose input comes from other stages, as frames through Flink. Flink has
// already aligned the barriers of the senders.
#pragma once

#include <condition_variable>
#include <deque>
#include <variant>

#include "frame.hpp"
#include "tasks/task.hpp"

namespace osprey::detail::flink {

/// The start of a `Data` frame's payload. A batch follows it, unless `isControl` is set.
struct DataHeader {
  std::size_t link = 0;
  std::size_t sender = 0;
  Timestamp sent{};
  bool isControl = false;
  Control control{};
};

class FrameInputTask final : public Task {
 public:
  /// A `Data` frame, a barrier, a completion, or an `End` that asks for `TaskEvent::Kind::Drained`.
  using Item = std::variant<Frame, Control>;

  /// The task's thread calls `consumed` after it has processed each frame.
  FrameInputTask(TaskGroup& taskGroup, std::size_t stage, std::size_t index,
                 std::function<void(const Frame&)> consumed);

  /// Any thread may call it.
  void add(Item item);

 private:
  void interruptInput() noexcept override;
  void processInput(Stage& stage) override;
  std::optional<Item> take(std::optional<Duration> timeout);
  void accept(Stage& stage, InputGate& gate, const Frame& data);
  [[nodiscard]] Timestamp latestSendTime() const override { return lastSendTime_; }

  std::function<void(const Frame&)> consumed_;
  std::vector<std::size_t> links_;                                      // of each sender
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> senders_;  // by link and task
  std::map<std::size_t, Batch> batches_;                                // by link
  Timestamp lastSendTime_ = Timestamp::min();

  std::mutex mutex_;  // guards the rest
  std::condition_variable changed_;
  std::deque<Item> items_;
  bool woken_ = false;
};

}  // namespace osprey::detail::flink
