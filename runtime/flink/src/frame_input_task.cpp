#include "frame_input_task.hpp"

#include "checkpoint/pack.hpp"
#include "tasks/task_group.hpp"

namespace osprey::detail::flink {

FrameInputTask::FrameInputTask(TaskGroup& taskGroup, std::size_t stage, std::size_t index,
                               std::function<void(const Frame&)> consumed)
    : Task{taskGroup, stage, index}, consumed_{std::move(consumed)} {
  const Topology& topology = taskGroup.spec().topology;
  for (std::size_t number = 0; number < topology.links.size(); ++number) {
    const Link& link = topology.links[number];
    if (link.to != head()) continue;
    const Component& from = topology.components[link.from];
    batches_.try_emplace(number, *from.outputs[link.output]);
    for (std::size_t sender = 0; sender < from.parallelism; ++sender) {
      if (!link.reaches(sender, index)) continue;
      senders_[{number, sender}] = links_.size();
      links_.push_back(number);
    }
  }
}

void FrameInputTask::add(Item item) {
  if (const Frame* data = std::get_if<Frame>(&item))
    stepCounters(head()).counters->arrived += data->number;
  {
    const std::scoped_lock lock{mutex_};
    items_.push_back(std::move(item));
  }
  changed_.notify_one();
}

void FrameInputTask::interruptInput() noexcept {
  const std::scoped_lock lock{mutex_};
  woken_ = true;
  changed_.notify_one();
}

void FrameInputTask::processInput(Stage& stage) {
  InputGate gate{stage, taskGroup().spec().topology, links_};
  while (!isDone(gate)) {
    throwIfJobFailed();
    const auto item = nextInput(stage, [this](std::optional<Duration> wait) { return take(wait); });
    if (!item) continue;
    if (const Frame* data = std::get_if<Frame>(&*item)) {
      accept(stage, gate, *data);
      consumed_(*data);
    } else if (const auto& message = std::get<Control>(*item); message.kind != Control::Kind::End) {
      gate.beforeCheckpointMessage();
      forwardCheckpointMessage(stage, message);
    } else {
      stage.flush();
      taskGroup().reportEvent({TaskEvent::Kind::Drained});
    }
    flushFlag().check();
  }
}

std::optional<FrameInputTask::Item> FrameInputTask::take(std::optional<Duration> timeout) {
  std::unique_lock lock{mutex_};
  const auto hasWork = [this] { return std::exchange(woken_, false) || !items_.empty(); };
  if (!timeout) {
    changed_.wait(lock, hasWork);
  } else if (*timeout > Duration::zero()) {
    changed_.wait_for(lock, std::min<Duration>(*timeout, std::chrono::hours{1}), hasWork);
  }
  if (items_.empty()) return std::nullopt;
  Item item = std::move(items_.front());
  items_.pop_front();
  return item;
}

void FrameInputTask::accept(Stage& stage, InputGate& gate, const Frame& data) {
  Reader reader{data.payload};
  DataHeader header;
  unpack(reader, header);
  const std::size_t sender = senders_.at({header.link, header.sender});
  lastSendTime_ = std::min(header.sent, now());  // `sent` is from another host's clock
  if (header.isControl) return acceptControl(stage, gate, sender, header.control);
  Batch& batch = batches_.at(header.link);
  batch.decode(reader);
  gate.accept(sender, batch);
  batch.clear();
}

}  // namespace osprey::detail::flink
