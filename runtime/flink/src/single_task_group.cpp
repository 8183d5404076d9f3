#include "single_task_group.hpp"

#include <algorithm>

#include "job_message.hpp"
#include "peer_host.hpp"

namespace osprey::detail::flink {

std::string encodeControl(Address to, const DataHeader& header) {
  return encodeFrame(Frame::Kind::Data, to, header);
}

class SingleTaskGroup::FramePath final : public OutputChannel {
 public:
  FramePath(SingleTaskGroup& taskGroup, DataHeader header, flink::Address to)
      : taskGroup_{&taskGroup}, header_{header}, to_{to} {}

  void send(Batch& batch) override {
    if (!batch.marks.empty()) {
      taskGroup_->watermark_ =
          std::max(taskGroup_->watermark_.load(), batch.marks.back().watermark);
    }
    std::string& bytes = taskGroup_->outgoing_;
    bytes.resize(sizeof(Frame::Header));
    Writer writer{bytes};
    pack(writer, DataHeader{header_.link, header_.sender, taskGroup_->now()});
    batch.encode(writer);
    writeHeader(bytes, Frame::Kind::Data, to_, static_cast<std::int64_t>(batch.size()));
    sendWithCredit(bytes);
  }

  /// Flink sends its own barriers and completions. Only the last barrier is also sent as data, just
  /// before Flink's, because Flink's barrier cannot say that it is the last.
  void send(const Control& message) override {
    if (message.kind == Control::Kind::Completion) return;
    if (message.kind == Control::Kind::Barrier && !message.last) return;
    sendWithCredit(
        encodeControl(to_, {header_.link, header_.sender, taskGroup_->now(), true, message}));
  }

 private:
  void sendWithCredit(std::string_view bytes) const {
    taskGroup_->waitsForCredit_ = true;
    taskGroup_->sendCredit_.take(bytes.size());
    taskGroup_->waitsForCredit_ = false;
    taskGroup_->sendFrames_(bytes);
  }

  SingleTaskGroup* taskGroup_;
  DataHeader header_;
  flink::Address to_;
};

SingleTaskGroup::SingleTaskGroup(const JobSpec& job, SharedCounters& sharedCounters,
                                 flink::Address own, FrameSender sendFrames,
                                 std::function<void(TaskEvent)> onEvent)
    // A watermark is delayed by one tick of its sender and one tick of the coordinator.
    : TaskGroup{job, sharedCounters, std::move(onEvent), 4 * tickInterval(job.topology)},
      sendFrames_{std::move(sendFrames)},
      sendCredit_{job.settings.queue} {
  const Topology& topology = job.topology;
  const std::size_t stage = stageAt(own);
  const std::size_t index = taskAt(own);
  if (topology.components[topology.stages[stage].front()].isSpout()) {
    task_ = &addTask({stage, index}, std::make_unique<SpoutTask>(*this, stage, index));
  } else {
    auto bolt = std::make_unique<FrameInputTask>(*this, stage, index,
                                                 [this](const Frame& data) { returnCredit(data); });
    bolt_ = bolt.get();
    task_ = &addTask({stage, index}, std::move(bolt));
  }
  for (std::size_t number = 0; number < topology.links.size(); ++number) {
    const Link& link = topology.links[number];
    if (link.chained || topology.stageOf(link.from) != stage) continue;
    for (std::size_t target = 0; target < topology.components[link.to].parallelism; ++target) {
      paths_.push_back(std::make_unique<FramePath>(*this, DataHeader{number, index},
                                                   addressOf(topology.stageOf(link.to), target)));
      task_->connect(number, target, *paths_.back());
    }
  }
}

SingleTaskGroup::~SingleTaskGroup() { destroyTasks(); }

void SingleTaskGroup::addData(Frame data) {
  bolt_ != nullptr ? bolt_->add(std::move(data)) : returnCredit(data);
}

void SingleTaskGroup::addControl(const Control& message) {
  bolt_ != nullptr ? bolt_->add(message) : sendToSpouts(message);
}

void SingleTaskGroup::drain() {
  bolt_ != nullptr ? bolt_->add(Control{Control::Kind::End}) : end(StopMode::Drain);
}

bool SingleTaskGroup::isResponsive() {
  if (task_->takeHeartbeat() || waitsForCredit_) return true;
  task_->wakeup().signal();
  return false;
}

void SingleTaskGroup::returnCredit(const Frame& data) {
  const auto due = unreturnedCredit_.add(data.size());
  if (!due) return;
  sendFrames_(Frame{Frame::Kind::Credit, static_cast<std::int64_t>(due->batches),
                    static_cast<std::int64_t>(due->bytes)}
                  .bytes());
}

void SingleTaskGroup::release() noexcept { sendCredit_.abandon(); }

}  // namespace osprey::detail::flink
