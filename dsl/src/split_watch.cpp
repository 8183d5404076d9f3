#include <fmt/format.h>

#include <osprey/dsl/operators/event_time.hpp>

namespace osprey::detail {
namespace {

constexpr PlainTable<SplitId, Timestamp, std::optional<Timestamp>, std::int64_t> splitTable{
    "splits", Scope::Feed};

}  // namespace

SplitWatch::SplitWatch(const Wiring& wiring, const WatermarkOptions& options, bool asksWhenIdle)
    : wiring_{wiring}, options_{options}, asksWhenIdle_{asksWhenIdle} {
  open(wholeInput);
}

SplitWatch::Split& SplitWatch::open(SplitId id) {
  frontier_.open(id);
  const Duration waited = wiring_.clock.waited();
  const Split fresh{.lastSeen = waited, .lastAsked = waited, .lastRead = wiring_.clock.now()};
  return splits_.try_emplace(id, fresh).first->second;
}

SplitWatch::Split& SplitWatch::enter(SplitId id) {
  Split& split = open(id);
  split.lastSeen = split.lastAsked = wiring_.clock.waited();
  split.idle = false;
  frontier_.setIdle(id, false);
  split.ceiling = frontier_.ceilingFor(id);
  publish();
  return split;
}

void SplitWatch::leave(SplitId id) {
  Split& left = splits_.at(id);
  frontier_.advance(id, left.watermark);
  if (options_.idleAfter) {
    // A task that one sender keeps busy never sleeps, and another may be silent all the while.
    left.lastRead = wiring_.clock.now();
    const Timestamp silentSince = minus(wiring_.clock.heard(), *options_.idleAfter);
    for (auto& [other, split] : splits_) {
      if (split.lastRead <= silentSince) frontier_.setIdle(other, split.idle = true);
    }
  }
  publish();
}

void SplitWatch::control(const Control& message) {
  if (message.kind == Control::Kind::SplitOpened) open(message.id);
  if (message.kind == Control::Kind::SplitEnded) {
    splits_.erase(message.id);
    frontier_.end(message.id);
  }
  publish();
}

std::optional<Timestamp> SplitWatch::deadline() const {
  if (!options_.idleAfter && !asksWhenIdle_) return std::nullopt;
  // These are readings of the time waited, which runs no faster than the clock.
  Timestamp first = Timestamp::max();
  for (const auto& [id, split] : splits_) {
    if (options_.idleAfter && !split.idle)
      first = std::min(first, plus(Timestamp{split.lastSeen}, *options_.idleAfter));
    if (asksWhenIdle_) first = std::min(first, Timestamp{split.lastAsked + idleCheckInterval});
  }
  if (first == Timestamp::max()) return std::nullopt;
  const Duration left = first.time_since_epoch() - wiring_.clock.waited();
  return left > Duration::zero() ? plus(wiring_.clock.now(), left) : Timestamp::min();
}

void SplitWatch::wake(const std::function<std::optional<Timestamp>(SplitId)>& onIdle) {
  const Duration waited = wiring_.clock.waited();
  for (auto& [id, split] : splits_) {
    if (asksWhenIdle_ && waited - split.lastAsked >= idleCheckInterval) {
      split.lastAsked = waited;
      split.raise(onIdle(id).value_or(split.watermark));
      frontier_.advance(id, split.watermark);
    }
    split.idle |= options_.idleAfter && waited - split.lastSeen >= *options_.idleAfter;
    frontier_.setIdle(id, split.idle);
  }
  publish();
}

void SplitWatch::declare(StateSpec& spec) { splitTable.declare(spec); }

void SplitWatch::save(TaskState& state) const {
  const auto put = splitTable.saver(state);
  for (const auto& [id, split] : splits_) put(id, split.watermark, split.newest, split.jumps);
}

void SplitWatch::restore(const TaskState& state) {
  bool wholeWasOpen = false;
  splitTable.restore(state, [&](SplitId id, Timestamp watermark, std::optional<Timestamp> newest,
                                std::int64_t jumps) {
    Split& split = open(id);
    split.watermark = watermark;
    split.newest = newest;
    split.jumps = jumps;
    wholeWasOpen |= id == wholeInput;
  });
  if (!wholeWasOpen && splits_.size() > 1) {
    splits_.erase(wholeInput);
    frontier_.end(wholeInput);
  }
  for (const auto& [id, split] : splits_) frontier_.advance(id, split.watermark);
}

void SplitWatch::publish() {
  advanceAll(wiring_, frontier_.watermark());
  if (std::exchange(idle_, frontier_.idle()) == frontier_.idle()) return;
  for (Outlet* outlet : wiring_.outlets)
    outlet->announce({idle_ ? Control::Kind::Idle : Control::Kind::Active});
}

std::string WatermarkOptions::flaw() const {
  if (idleAfter && idleAfter <= Duration::zero())
    return flawOf("the time of idleAfter", *idleAfter);
  if (believeAfter < 2 && maxJump)
    return fmt::format("maxJump believes a jump after {} records, and needs at least 2",
                       believeAfter);
  return maxJump ? flawOf("the limit of maxJump", *maxJump) : "";
}

void describeEventTime(Node& node, const WatermarkOptions& options) {
  node.time.gives = TimeUse::Gives::Own;
  node.time.needsSplits = true;
  node.time.mayIdle = options.idleAfter.has_value();
  node.dropsBecause = "whose time jumped past maxJump; diverted() gives them";
  node.addFlaw(options.flaw());
}

Port divertedFrom(const Port& port) {
  if (!port.node().time.needsSplits)
    throw Error{"diverted() is called on the stream that eventTime gives"};
  return port.output(1);
}

}  // namespace osprey::detail
