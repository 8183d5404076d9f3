// The part of an asynchronous operator that needs no record type. It starts calls, times them out,
// and emits their results behind the right watermarks.
#pragma once

#include <deque>
#include <map>
#include <osprey/detail/compiler/graph.hpp>
#include <osprey/dsl/async.hpp>
#include <osprey/dsl/completion.hpp>

namespace osprey::detail {

/// It takes its input without waiting for room, so that a barrier is never queued behind calls. The
/// sources pause while it has a backlog. Only far past that limit does it block its task.
class CallQueue : public Operator {
 public:
  ~CallQueue() override;

  void opened() override;
  void close() override;
  [[nodiscard]] CallLoad callLoad() const override;
  [[nodiscard]] std::optional<Timestamp> deadline() const override;
  void wake(Timestamp now) override;
  void control(const Control& message) override;
  void finish() override;

  /// Marks the node as asynchronous, and checks the options.
  static void describe(Node& node, const Async& options);

 protected:
  struct Call {
    /// Null once the result has been emitted.
    std::shared_ptr<void> record;
    Timestamp time = Timestamp::min();
    /// The input's watermark when the record came, or that of a later call if it is lower.
    Timestamp watermark = Timestamp::min();
    SplitId split = wholeInput;
    std::size_t bytes = 0;
    Timestamp timesOutAt{};
    std::optional<CallResult> result{};
  };

  /// `failureHint` ends the error for a failed call, and says how to read failures.
  CallQueue(const Wiring& connections, const Async& options, std::string_view failureHint);

  /// Calls `add(row, call)` for each row, where `call` lacks only its record and its size.
  void forEachRow(const Batch& batch, const std::function<void(std::size_t, Call)>& add);
  void enqueue(Call call);
  void enqueueRestored(Call call);
  /// Visits the calls that a checkpoint must have, or only those that have not started.
  void forEachToSave(const std::function<void(const Call&)>& save, bool withStarted = true) const;
  /// Starts calls and emits results, as far as that needs no waiting.
  void proceed();
  /// Proceeds until `done()` is true, or until the time has come.
  void waitUntil(const std::function<bool()>& done, Timestamp end = Timestamp::max());
  [[nodiscard]] bool isEmpty() const { return pending_ == 0; }
  [[nodiscard]] bool hasRunningCalls() const { return running_ > 0; }
  /// Lets the calls that are running end, and starts no more.
  void stopStarting() { options_.inFlight = 0; }

  Wiring wiring;

 private:
  virtual void start(const void* record, std::shared_ptr<CallHandle> handle) = 0;
  virtual void emitValue(Outlet& outlet, void* record, void* value) = 0;
  virtual void emitFailure(Outlet& outlet, void* record, std::string message) = 0;

  Call& at(std::uint64_t id) { return calls_[id - first_]; }
  void append(Call call);
  void startCalls();
  void takeResults();
  void timeOutCalls();
  void end(CallResult result);
  void emit(std::uint64_t id);
  /// Emits the results that have become first, and moves the watermark up to the next call.
  void popEnded();

  Async options_;
  std::string_view failureHint_;
  std::shared_ptr<CallResults> results_;
  std::vector<CallResult> taken_;
  std::deque<Call> calls_;
  // Calls are numbered in order of arrival. These are the numbers of three of them.
  std::uint64_t first_ = 0;
  std::uint64_t oldestRunning_ = 0;
  std::uint64_t nextToStart_ = 0;
  std::size_t running_ = 0;
  std::size_t pending_ = 0;  // the calls whose results have not been emitted
  std::size_t pendingBytes_ = 0;
  Timestamp watermark_ = Timestamp::min();  // of the input
  /// How many restored calls each split still has.
  std::map<SplitId, std::size_t> restored_;
};

}  // namespace osprey::detail
