#include <fmt/format.h>

#include <algorithm>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/core/log.hpp>
#include <osprey/detail/core/wakeup.hpp>
#include <osprey/detail/dsl/async/call_queue.hpp>
#include <osprey/dsl/windows.hpp>
#include <ranges>

namespace osprey::detail {
namespace {

// With this many records waiting, or this many bytes, the sources pause.
constexpr std::size_t backlogRecords = 1024;
constexpr std::size_t backlogBytes = std::size_t{8} << 20U;
// An operator upstream may go on emitting. At this multiple of the backlog, the task blocks.
constexpr std::size_t blockingRecords = 64 * backlogRecords;
constexpr std::size_t blockingBytes = 8 * backlogBytes;

constexpr std::chrono::seconds longestWaitForRemoval{5};

/// A restored record gets a split of its own, since its old one may have moved to another task.
constexpr SplitId restoredSplitBit = SplitId{1} << 40U;

}  // namespace

CallQueue::CallQueue(const Wiring& connections, const Async& options, std::string_view failureHint)
    : wiring{connections},
      options_{options},
      failureHint_{failureHint},
      results_{std::make_shared<CallResults>(connections.wakeup)} {}

CallQueue::~CallQueue() { results_->close(); }

void CallQueue::describe(Node& node, const Async& options) {
  constexpr std::size_t mostInFlight = 1'000'000;
  node.inputs.isAsync = true;
  if (options.inFlight < 1 || options.inFlight > mostInFlight) {
    node.addArgumentError(
        fmt::format("inFlight is {}: it must be from 1 to {}", options.inFlight, mostInFlight));
  }
  node.addArgumentError(durationError("the time-out", options.timeout));
}

void CallQueue::opened() {
  for (Outlet* outlet : wiring.outlets) {
    for (const auto& [split, count] : restored_)
      outlet->announce({Control::Kind::SplitOpened, split});
  }
  popEnded();
}

void CallQueue::close() { results_->close(); }

// Restored calls count as a backlog, so that no new record of a key can overtake one on another
// task.
CallLoad CallQueue::callLoad() const {
  if (isEmpty()) return CallLoad::None;
  const std::size_t waiting = pending_ - running_;
  const bool isFull = waiting >= std::max(backlogRecords, options_.inFlight) ||
                      (waiting > 0 && pendingBytes_ >= backlogBytes);
  return isFull || !restored_.empty() ? CallLoad::Backlog : CallLoad::UnderWay;
}

std::optional<Timestamp> CallQueue::deadline() const {
  const bool canStart = running_ < options_.inFlight && nextToStart_ < first_ + calls_.size();
  if (canStart || !results_->empty()) return Timestamp::min();
  if (running_ == 0) return std::nullopt;
  return calls_[oldestRunning_ - first_].timesOutAt;
}

void CallQueue::wake(Timestamp /*now*/) { proceed(); }

void CallQueue::control(const Control& message) {
  using enum Control::Kind;
  // A test's clock and script wait for the calls, so that its results are the same in each run.
  if (message.kind == ClockMoved || message.kind == ScriptStep)
    waitUntil([this] { return isEmpty(); });
  if (message.kind == Barrier && message.endsCalls)
    waitUntil([this] { return isEmpty(); }, wiring.clock.now() + longestWaitForRemoval);
  if (message.kind != SplitEnded || wiring.outlets.empty() || !wiring.outlets[0]->carriesSplits())
    return;
  const auto newestFirst = calls_ | std::views::reverse;
  const auto last = std::ranges::find(newestFirst, message.id, &Call::split);
  const std::uint64_t afterLast = first_ + static_cast<std::uint64_t>(newestFirst.end() - last);
  waitUntil([&] { return first_ >= afterLast; });
}

void CallQueue::finish() {
  waitUntil([this] { return isEmpty(); });
}

void CallQueue::forEachRow(const Batch& batch, const std::function<void(std::size_t, Call)>& add) {
  const auto advance = [this](Timestamp watermark) {
    watermark_ = std::max(watermark_, watermark);
    popEnded();
  };
  forEachRowRange(batch, advance, [&](std::size_t row, std::size_t end) {
    for (; row < end; ++row) {
      add(row, {.record = nullptr,
                .time = timeAt(batch.times(), row),
                .watermark = watermark_,
                .split = batch.split});
    }
  });
  proceed();
}

void CallQueue::enqueue(Call call) {
  waitUntil([this] {
    const std::size_t waiting = pending_ - running_;
    return waiting == 0 || (waiting < blockingRecords && pendingBytes_ < blockingBytes);
  });
  append(std::move(call));
}

void CallQueue::enqueueRestored(Call call) {
  call.split |= restoredSplitBit;
  ++restored_[call.split];
  append(std::move(call));
}

// After a rescale, a restored call may come from a task that was ahead of this call's input. Its
// watermark is lowered, so that the first call in the queue always has the lowest.
void CallQueue::append(Call call) {
  for (Call& earlier : calls_ | std::views::reverse) {
    if (earlier.watermark <= call.watermark) break;
    earlier.watermark = call.watermark;
  }
  ++pending_;
  pendingBytes_ += call.bytes;
  calls_.push_back(std::move(call));
}

void CallQueue::forEachToSave(const std::function<void(const Call&)>& save,
                              bool withStarted) const {
  for (const Call& call : calls_ | std::views::drop(withStarted ? 0 : nextToStart_ - first_)) {
    if (call.record) save(call);
  }
}

void CallQueue::proceed() {
  takeResults();
  timeOutCalls();
  startCalls();
  popEnded();
}

void CallQueue::waitUntil(const std::function<bool()>& done, Timestamp end) {
  while (!done() && wiring.clock.now() < end) {
    proceed();
    if (done()) return;
    wiring.flushFlag.flushNow(Flush::All);  // this also throws if the job has failed
    const Timestamp next = std::min(deadline().value_or(end), end);
    if (const Timestamp now = wiring.clock.now(); next > now) wiring.wakeup.await(next - now);
  }
}

void CallQueue::startCalls() {
  for (; running_ < options_.inFlight && nextToStart_ < first_ + calls_.size(); ++nextToStart_) {
    Call& call = at(nextToStart_);
    if (running_++ == 0) oldestRunning_ = nextToStart_;
    call.timesOutAt = plus(wiring.clock.now(), options_.timeout);
    const auto handle = std::make_shared<CallHandle>(results_, nextToStart_);
    try {
      start(call.record.get(), handle);
    } catch (...) {
      handle->end(nullptr, describeCurrentException());
    }
  }
}

void CallQueue::takeResults() {
  if (results_->empty()) return;
  results_->take(taken_);
  for (CallResult& result : taken_) {
    if (result.call >= first_ && !at(result.call).result)
      end(std::move(result));  // or it has timed out
  }
  taken_.clear();
}

void CallQueue::timeOutCalls() {
  // A result that came while the task was blocked downstream must not count as too late.
  const Timestamp now = wiring.clock.now();
  takeResults();
  while (running_ > 0 && at(oldestRunning_).timesOutAt <= now) {
    end({oldestRunning_, nullptr,
         fmt::format("it has had no result for {}", formatDuration(options_.timeout))});
  }
}

void CallQueue::end(CallResult result) {
  if (result.failure && !wiring.inputs.failuresAreRead)
    throw Error{fmt::format("a call has failed: {}. {}", *result.failure, failureHint_)};
  const std::uint64_t id = result.call;
  at(id).result = std::move(result);
  --running_;
  while (running_ > 0 && at(oldestRunning_).result) ++oldestRunning_;
  if (!options_.ordered) emit(id);
}

void CallQueue::emit(std::uint64_t id) {
  Call& call = at(id);
  const std::shared_ptr<void> record = std::exchange(call.record, nullptr);
  CallResult& result = call.result.value();  // NOLINT(bugprone-unchecked-optional-access)
  --pending_;
  pendingBytes_ -= call.bytes;
  if (result.failure || result.value) {
    Outlet& outlet = *(result.failure ? wiring.outlets.back() : wiring.outlets.front());
    outlet.enterSplit(call.split);
    outlet.stamp(call.time);
    result.failure ? emitFailure(outlet, record.get(), std::move(*result.failure))
                   : emitValue(outlet, record.get(), std::exchange(result.value, nullptr).get());
  }
  const auto restored = restored_.find(call.split);
  if (restored == restored_.end() || --restored->second > 0) return;
  restored_.erase(restored);
  for (Outlet* outlet : wiring.outlets) outlet->announce({Control::Kind::SplitEnded, call.split});
}

void CallQueue::popEnded() {
  for (;; calls_.pop_front(), ++first_) {
    const Timestamp hold = calls_.empty() ? Timestamp::max() : calls_.front().watermark;
    for (Outlet* outlet : wiring.outlets) {
      if (!wiring.inputs.timed) break;
      outlet->holdWatermark(hold);
      // A restored call may come from a task that was ahead of this task's input.
      outlet->advance(std::min(hold, watermark_));
    }
    if (calls_.empty() || !calls_.front().result) return;
    if (calls_.front().record) emit(first_);
  }
}

}  // namespace osprey::detail
