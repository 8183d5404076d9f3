#include "bolt_task.hpp"

#include "tasks/task_group.hpp"

namespace osprey::detail {
namespace {

/// Whether the stage aligns barriers. A stage that generates watermarks always does. Otherwise its
/// saved watermark would come from records that are replayed after a restore.
bool aligns(const Topology& topology, std::size_t stage) {
  return std::ranges::any_of(topology.stages[stage], [&](std::size_t index) {
    const Component& component =
        topology.components[topology.components[index].combinerFor.value_or(index)];
    return component.assignsTime || component.inputs.dataflow.guarantee != Guarantee::AtLeastOnce;
  });
}

}  // namespace

BoltTask::BoltTask(TaskGroup& taskGroup, std::size_t stage, std::size_t index,
                   zmq::context_t& context)
    : Task{taskGroup, stage, index}, inbox{context, aligns(taskGroup.spec().topology, stage)} {}

void BoltTask::interruptInput() noexcept {
  try {
    if (toInbox_ != nullptr) toInbox_->send(Inbox::wakeupMessage);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the job has failed, which has ended the wait
  }
}

void BoltTask::processInput(Stage& stage) {
  using enum Control::Kind;
  InputGate gate{stage, taskGroup().spec().topology, inbox.links()};
  while (!isDone(gate)) {
    const std::optional<ChannelMessage> incoming =
        nextInput(stage, [&](std::optional<Duration> wait) { return inbox.take(wait, gate); });
    if (!incoming) continue;
    const MessageHeader& header = incoming->header;
    latestSendTime_ = header.sent;
    if (!header.control) {
      ChannelReader& from = inbox.readerOf(*incoming);
      gate.accept(header.sender, from.open(*incoming));
      from.close();
    } else if (header.control->kind == Barrier || header.control->kind == Completion) {
      gate.beforeCheckpointMessage();
      forwardCheckpointMessage(stage, *header.control);
    } else {
      acceptControl(stage, gate, header.sender, *header.control);
    }
    flushFlag().check();
  }
}

Timestamp BoltTask::latestSendTime() const {
  return latestSendTime_ ? now() - (std::chrono::steady_clock::now() - *latestSendTime_)
                         : Timestamp::min();
}

}  // namespace osprey::detail
