// The task of a stage that receives from other tasks, over ZeroMQ.
#pragma once

#include "tasks/task.hpp"
#include "transport/inbox.hpp"

namespace osprey::detail {

class BoltTask final : public Task {
 public:
  BoltTask(TaskGroup& taskGroup, std::size_t stage, std::size_t index, zmq::context_t& context);

  /// Lets other threads end the task's wait for input. `toInbox` must outlive the task.
  void wakeThrough(PushSocket& toInbox) { toInbox_ = &toInbox; }

  Inbox inbox;

 private:
  void interruptInput() noexcept override;
  void processInput(Stage& stage) override;
  [[nodiscard]] Timestamp latestSendTime() const override;

  PushSocket* toInbox_ = nullptr;
  std::optional<std::chrono::steady_clock::time_point> latestSendTime_;
};

}  // namespace osprey::detail
