#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>
#include <osprey/detail/dsl/operators/event_time.hpp>

namespace osprey::detail {
namespace {

constexpr PlainTable<SplitId, Timestamp, std::optional<Timestamp>, std::int64_t> splitTable{
    "splits", Scope::Feed};
constexpr PlainTable<SplitId, std::int64_t> farAheadTable{"farAhead", Scope::Feed};

/// A time that is further ahead than this cannot come from a time zone or from clock drift.
constexpr std::chrono::days maxAhead{1};

}  // namespace

SplitWatermarks::SplitWatermarks(const Wiring& wiring, const WatermarkOptions& options,
                                 bool callsOnIdle)
    : wiring_{wiring}, options_{options}, callsOnIdle_{callsOnIdle} {
  if (deferred_) options_.idleAfter = options_.advanceWhenIdle = std::nullopt;
  open(wholeInput);
}

// A new split holds the watermark where it is, so that its first records are not late.
SplitWatermarks::Split& SplitWatermarks::open(SplitId id) {
  const auto [entry, isNew] = splits_.try_emplace(id);
  Split& split = entry->second;
  if (!isNew) return split;
  split.watermark = frontier_.watermark();
  split.lastSeen = split.lastIdleCheck = wiring_.clock.waited();
  split.lastRead = wiring_.clock.now();
  split.activePosition = active_.insert(active_.end(), id);
  frontier_.open(id, split.watermark);
  return split;
}

void SplitWatermarks::end(SplitId id) {
  const auto ended = splits_.extract(id);
  if (ended && !ended.mapped().idle) active_.erase(ended.mapped().activePosition);
  frontier_.end(id);
}

SplitWatermarks::Split& SplitWatermarks::beginBatch(SplitId id) {
  Split& split = open(id);
  split.lastSeen = split.lastIdleCheck = wiring_.clock.waited();
  split.silence.reset();
  if (std::exchange(split.idle, false)) split.activePosition = active_.insert(active_.end(), id);
  active_.splice(active_.end(), active_, split.activePosition);
  frontier_.setIdle(id, false);
  split.ceiling = deferred_ ? Timestamp::min() : frontier_.ceilingFor(id);
  // This uses the real clock, since a simulated one starts in 1970 whatever the records' times are.
  split.horizon =
      plus(std::max<Timestamp>(std::chrono::system_clock::now(), split.watermark), maxAhead);
  publish();
  return split;
}

void SplitWatermarks::endBatch(SplitId id) {
  Split& left = splits_.at(id);
  frontier_.advance(id, left.watermark);
  if (options_.idleAfter) {
    // If one sender keeps the task busy, the task never waits, though another sender may be silent.
    left.lastRead = wiring_.clock.now();
    const Timestamp silentSince = minus(wiring_.clock.latestSendTime(), *options_.idleAfter);
    markIdle([&](const Split& split) { return split.lastRead <= silentSince; });
  }
  publish();
}

void SplitWatermarks::markIdle(const std::function<bool(const Split&)>& isSilent) {
  for (; !active_.empty() && isSilent(splits_.at(active_.front())); active_.pop_front()) {
    splits_.at(active_.front()).idle = true;
    frontier_.setIdle(active_.front(), true);
  }
}

void SplitWatermarks::addSilence(Duration span, Duration limit) {
  for (auto& [id, split] : splits_) {
    split.silence = split.silence || wiring_.inputs.simulated
                        ? split.silence.value_or(Duration::zero()) + span
                        : Duration::zero();
    if (*split.silence <= limit || split.watermark == Timestamp::min()) continue;
    split.raise(plus(split.watermark, std::min(span, *split.silence - limit)));
    // Otherwise `maxJump` would take the first record after the silence for a jump.
    if (split.newest) split.newest = std::max(*split.newest, split.watermark);
    frontier_.advance(id, split.watermark);
  }
  markIdle([&](const Split& split) { return split.silence >= limit; });
}

void SplitWatermarks::warnOfJump() {
  if (!std::exchange(warnsOfJump_, false)) return;
  logWarning(wiring_.task.name() +
             " dropped a record whose time jumps past maxJump. Further ones are counted without a "
             "warning");
}

void SplitWatermarks::finish() {
  if (std::exchange(deferred_, false)) publish();
}

void SplitWatermarks::control(const Control& message) {
  if (message.kind == Control::Kind::SplitOpened) open(message.id);
  if (message.kind == Control::Kind::SplitEnded) end(message.id);
  if (const std::optional<Duration> limit = options_.advanceWhenIdle) {
    if (message.kind == Control::Kind::CaughtUp && !wiring_.inputs.simulated)
      addSilence(message.span, *limit);
    if (message.kind == Control::Kind::ClockMoved)
      addSilence(message.time - std::exchange(simulatedNow_, message.time), *limit);
  }
  publish();
}

std::optional<Timestamp> SplitWatermarks::deadline() const {
  if (!options_.idleAfter && !callsOnIdle_) return std::nullopt;
  // These times count the task's total waiting time, which runs no faster than the clock.
  Timestamp first = Timestamp::max();
  if (options_.idleAfter && !active_.empty())
    first = plus(Timestamp{splits_.at(active_.front()).lastSeen}, *options_.idleAfter);
  if (callsOnIdle_) {
    for (const auto& [id, split] : splits_)
      first = std::min(first, Timestamp{split.lastIdleCheck + idleCheckInterval});
  }
  if (first == Timestamp::max()) return std::nullopt;
  const Duration left = first.time_since_epoch() - wiring_.clock.waited();
  return left > Duration::zero() ? plus(wiring_.clock.now(), left) : Timestamp::min();
}

void SplitWatermarks::wake(const std::function<std::optional<Timestamp>(SplitId)>& onIdle) {
  const Duration waited = wiring_.clock.waited();
  if (callsOnIdle_) {
    for (auto& [id, split] : splits_) {
      if (waited - split.lastIdleCheck < idleCheckInterval) continue;
      split.lastIdleCheck = waited;
      split.raise(onIdle(id).value_or(split.watermark));
      frontier_.advance(id, split.watermark);
    }
  }
  if (const std::optional<Duration> limit = options_.idleAfter)
    markIdle([&](const Split& split) { return waited - split.lastSeen >= *limit; });
  publish();
}

void SplitWatermarks::declare(StateSpec& spec) {
  splitTable.declare(spec);
  farAheadTable.declare(spec);
}

void SplitWatermarks::save(TaskState& state) const {
  const auto put = splitTable.saver(state);
  for (const auto& [id, split] : splits_) put(id, split.watermark, split.newest, split.jumps);
  const auto putFarAhead = farAheadTable.saver(state);
  for (const auto& [id, split] : splits_) {
    if (split.farAhead > 0) putFarAhead(id, split.farAhead);
  }
}

void SplitWatermarks::restore(const TaskState& state) {
  bool wholeWasOpen = false;
  splitTable.restore(state, [&](SplitId id, Timestamp watermark, std::optional<Timestamp> newest,
                                std::int64_t jumps) {
    Split& split = open(id);
    split.watermark = watermark;
    split.newest = newest;
    split.jumps = jumps;
    wholeWasOpen |= id == wholeInput;
  });
  farAheadTable.restore(state, [&](SplitId id, std::int64_t count) { open(id).farAhead = count; });
  if (!wholeWasOpen && splits_.size() > 1) end(wholeInput);
  for (const auto& [id, split] : splits_) frontier_.advance(id, split.watermark);
}

void SplitWatermarks::publish() {
  if (!deferred_) advanceAll(wiring_, frontier_.watermark());
  if (std::exchange(idle_, frontier_.idle()) == frontier_.idle()) return;
  for (Outlet* outlet : wiring_.outlets)
    outlet->announce({idle_ ? Control::Kind::Idle : Control::Kind::Active});
}

std::string WatermarkOptions::validationError() const {
  if (idleAfter && idleAfter <= Duration::zero())
    return durationError("the time of idleAfter", *idleAfter);
  if (advanceWhenIdle && advanceWhenIdle <= Duration::zero())
    return durationError("the time of advanceWhenIdle", *advanceWhenIdle);
  if (acceptAfter < 2 && maxJump)
    return fmt::format("maxJump believes a jump after {} records, and needs at least 2",
                       acceptAfter);
  return maxJump ? durationError("the limit of maxJump", *maxJump) : "";
}

void describeEventTime(Node& node, const WatermarkOptions& options) {
  node.time.gives = TimeUse::Gives::Own;
  node.time.needsSplits = true;
  node.time.defaultWatermarks = !options.chosen;
  node.time.mayIdle = options.idleAfter || options.advanceWhenIdle;
  node.time.needsSilence = options.advanceWhenIdle.has_value();
  node.dropReason = "whose time jumped past maxJump; diverted() gives them";
  node.addArgumentError(options.validationError());
}

Port divertedFrom(const Port& port) {
  if (port.node().kind != eventTimeKind)
    throw Error{"diverted() is called on the stream that eventTime gives"};
  return port.output(1);
}

}  // namespace osprey::detail
