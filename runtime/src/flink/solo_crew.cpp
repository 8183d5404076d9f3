#include "flink/solo_crew.hpp"

#include <algorithm>

#include "flink/memo.hpp"
#include "flink/seat.hpp"

namespace osprey::detail::flink {

std::string frameOfControl(Address to, const Label& label) {
  return frameOf(Frame::Kind::Data, to, label);
}

class SoloCrew::FramePath final : public Path {
 public:
  FramePath(SoloCrew& crew, Label label, flink::Address to)
      : crew_{&crew}, label_{label}, to_{to} {}

  void send(Batch& batch) override {
    if (!batch.marks.empty()) {
      crew_->watermark_ = std::max(crew_->watermark_.load(), batch.marks.back().watermark);
    }
    std::string& bytes = crew_->outgoing_;
    bytes.resize(sizeof(Frame::Header));
    Writer writer{bytes};
    pack(writer, Label{label_.link, label_.sender, crew_->now()});
    batch.encode(writer);
    seal(bytes, Frame::Kind::Data, to_, static_cast<std::int64_t>(batch.size()));
    post(bytes);
  }

  /// Flink has barriers of its own. One of these goes just before, if it has more to say.
  void send(const Control& message) override {
    if (message.kind == Control::Kind::Completion) return;
    if (message.kind == Control::Kind::Barrier && !message.last) return;
    post(frameOfControl(to_, {label_.link, label_.sender, crew_->now(), true, message}));
  }

 private:
  void post(std::string_view bytes) const {
    crew_->waitsForRoom_ = true;
    crew_->allowance_.take(bytes.size());
    crew_->waitsForRoom_ = false;
    crew_->line_(bytes);
  }

  SoloCrew* crew_;
  Label label_;
  flink::Address to_;
};

SoloCrew::SoloCrew(const JobSpec& job, Board& board, flink::Address own, Line line,
                   std::function<void(News)> tell)
    // A watermark waits for a beat of its sender's and for one of the conductor's.
    : Crew{job, board, std::move(tell), 4 * beatOf(job.topology)},
      line_{std::move(line)},
      allowance_{job.settings.queue} {
  const Topology& topology = job.topology;
  const std::size_t stage = stageAt(own);
  const std::size_t index = taskAt(own);
  if (topology.components[topology.stages[stage].front()].isSpout()) {
    task_ = &adopt({stage, index}, std::make_unique<SpoutTask>(*this, stage, index));
  } else {
    auto bolt =
        std::make_unique<FedTask>(*this, stage, index, [this](const Frame& data) { repay(data); });
    bolt_ = bolt.get();
    task_ = &adopt({stage, index}, std::move(bolt));
  }
  for (std::size_t number = 0; number < topology.links.size(); ++number) {
    const Link& link = topology.links[number];
    if (link.chained || topology.stageOf(link.from) != stage) continue;
    for (std::size_t target = 0; target < topology.components[link.to].parallelism; ++target) {
      paths_.push_back(std::make_unique<FramePath>(*this, Label{number, index},
                                                   addressOf(topology.stageOf(link.to), target)));
      task_->connect(number, target, *paths_.back());
    }
  }
}

SoloCrew::~SoloCrew() { disband(); }

void SoloCrew::feed(Frame data) { bolt_ != nullptr ? bolt_->add(std::move(data)) : repay(data); }

void SoloCrew::order(const Control& message) {
  bolt_ != nullptr ? bolt_->add(message) : pass(message);
}

void SoloCrew::drain() {
  bolt_ != nullptr ? bolt_->add(Control{Control::Kind::End}) : end(Ending::Drain);
}

bool SoloCrew::responds() {
  if (task_->hasCheckedIn() || waitsForRoom_) return true;
  task_->wake();
  return false;
}

void SoloCrew::repay(const Frame& data) {
  const auto due = debt_.add(data.size());
  if (!due) return;
  line_(Frame{Frame::Kind::Credit, static_cast<std::int64_t>(due->batches),
              static_cast<std::int64_t>(due->bytes)}
            .bytes());
}

void SoloCrew::release() noexcept { allowance_.abandon(); }

}  // namespace osprey::detail::flink
