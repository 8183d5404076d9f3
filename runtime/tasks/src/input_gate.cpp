#include "tasks/input_gate.hpp"

#include <algorithm>
#include <utility>

namespace osprey::detail {
namespace {

using enum Control::Kind;

/// The type of a batch that has only a watermark.
constexpr RecordType nothing{1, 1, nullptr, nullptr, nullptr, nullptr, true};

}  // namespace

InputGate::InputGate(Stage& stage, const Topology& topology, std::span<const std::size_t> links)
    : stage_{&stage}, sending_{links.size()} {
  for (const std::size_t index : links) {
    const Link& link = topology.links[index];
    if (link.holdsWatermark) watermarks_.open(senders_.size());
    if (topology.components[link.from].inputs.simulated) {
      clocks_.open(senders_.size());
      script_.add(senders_.size());
    }
    if (link.readFirst) ++readFirst_;
    senders_.push_back({&link, {wholeInput}});
  }
  if (senders_.size() == 1) return;
  for (std::size_t sender = 0; sender < senders_.size(); ++sender) {
    stage.accept({SplitOpened, merged(sender, wholeInput)});
  }
  stage.accept({SplitEnded, wholeInput});
}

SplitId InputGate::merged(std::size_t sender, SplitId split) const {
  return senders_.size() == 1 ? split : (split * senders_.size()) + sender + 1;
}

std::pair<std::size_t, SplitId> InputGate::unmerged(SplitId split, std::size_t senders) {
  if (senders == 1 || split == wholeInput) return {0, split};
  return {(split - 1) % senders, (split - 1) / senders};
}

void InputGate::accept(std::size_t sender, Batch& batch) {
  if (!script_.isAhead(sender)) return forward(sender, batch);
  auto held = std::make_unique<Batch>(batch.type());
  held->swap(batch);
  script_.hold({sender, std::move(held), {}});
}

void InputGate::accept(std::size_t sender, const Control& message) {
  if (script_.isAhead(sender)) return script_.hold({sender, nullptr, message});
  forward(sender, message);
  forwardHeld(false);
}

void InputGate::forwardHeld(bool evenIfAhead) {
  while (const std::optional<ScriptOrder::Message> held = script_.take(evenIfAhead))
    held->batch ? forward(held->sender, *held->batch) : forward(held->sender, held->control);
}

void InputGate::forward(std::size_t sender, Batch& batch) {
  const Link& link = *senders_[sender].link;
  std::optional<Timestamp>& withheld = senders_[sender].withheld;
  if (withheld && !batch.marks.empty()) withheld = batch.marks.back().watermark;
  if (withheld || !link.holdsWatermark) batch.marks.clear();
  // An infinite watermark means only that this sender is done. It must not move the watermark past
  // the senders that are idle.
  const auto infinite = [](const Mark& mark) { return mark.watermark == Timestamp::max(); };
  const bool done = senders_.size() > 1 && std::erase_if(batch.marks, infinite) > 0;
  if (!batch.marks.empty()) {
    const Timestamp ceiling = watermarks_.ceilingFor(sender);
    watermarks_.advance(sender, batch.marks.back().watermark);
    for (Mark& mark : batch.marks) mark.watermark = std::min(mark.watermark, ceiling);
    watermark_ = std::max(watermark_, batch.marks.back().watermark);
  }
  batch.split = merged(sender, batch.split);
  stage_->accept(batch, link.input);
  if (done) watermarks_.end(sender);
  publish();
}

void InputGate::forward(std::size_t sender, const Control& message) {
  std::set<SplitId>& splits = senders_[sender].splits;
  switch (message.kind) {
    case Idle:
    case Active:
      watermarks_.setIdle(sender, message.kind == Idle);
      break;
    case SplitOpened:
      splits.insert(message.id);
      stage_->accept({SplitOpened, merged(sender, message.id)});
      break;
    case SplitEnded:
      splits.erase(message.id);
      stage_->accept({SplitEnded, merged(sender, message.id)});
      break;
    case ClockMoved:
      clocks_.advance(sender, message.time);
      break;
    case ScriptStep:
      script_.moveTo(sender, message.id);
      break;
    case CaughtUp:
      addCaughtUp(sender, message.span);
      break;
    case Barrier:  // the engine aligns these, and gives one to the stage
    case Completion:
      return;
    case End:
      end(sender);
      break;
  }
  if (!ended()) publish();
}

// A sender's time is limited, so that time from before its outage cannot count during it.
void InputGate::addCaughtUp(std::size_t sender, Duration span) {
  constexpr Duration mostAhead = std::chrono::milliseconds{200};
  std::optional<Duration>& own = senders_[sender].caughtUp;
  own = std::min(own.value_or(span), mostAhead) + span;
  Duration shared = *own;
  for (const Sender& each : senders_) shared = std::min(shared, each.caughtUp.value_or(shared));
  if (shared == Duration::zero()) return;
  for (Sender& each : senders_) {
    if (each.caughtUp) *each.caughtUp -= shared;
  }
  stage_->accept({.kind = CaughtUp, .span = shared});
}

void InputGate::withhold(std::size_t sender) { senders_[sender].withheld = Timestamp::min(); }

void InputGate::release() {
  for (std::size_t sender = 0; sender < senders_.size(); ++sender) {
    const std::optional<Timestamp> watermark = std::exchange(senders_[sender].withheld, {});
    if (!watermark || watermark == Timestamp::min()) continue;
    Batch batch{nothing};
    batch.marks.push_back({0, *watermark});
    forward(sender, batch);
  }
}

void InputGate::end(std::size_t sender) {
  if (senders_[sender].link->readFirst && --readFirst_ == 0) stage_->endBroadcast();
  watermarks_.end(sender);
  script_.end(sender);
  senders_[sender].caughtUp.reset();
  if (--sending_ == 0) return raise(watermarks_.watermark());
  clocks_.end(sender);
  for (const SplitId split : std::exchange(senders_[sender].splits, {})) {
    stage_->accept({SplitEnded, merged(sender, split)});
  }
}

void InputGate::raise(Timestamp watermark) {
  if (watermark <= watermark_) return;
  watermark_ = watermark;
  Batch batch{nothing};
  batch.marks.push_back({0, watermark});
  stage_->accept(batch, 0);
}

void InputGate::publish() {
  raise(watermarks_.watermark());
  if (watermarks_.empty()) raise(Timestamp::max());
  if (clocks_.watermark() > clock_) {
    clock_ = clocks_.watermark();
    stage_->accept({.kind = ClockMoved, .time = clock_});
  }
  if (script_.step() > scriptStep_) {
    scriptStep_ = script_.step();
    stage_->accept({ScriptStep, scriptStep_});
  }
  const bool idle = !watermarks_.empty() && watermarks_.idle();
  if (std::exchange(idle_, idle) != idle) stage_->accept({idle ? Idle : Active});
}

}  // namespace osprey::detail
