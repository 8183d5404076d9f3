// The contract that every spout and bolt meets, built in or not, with the record type erased.
#pragma once

#include <memory>
#include <optional>
#include <osprey/detail/core/key_group.hpp>
#include <osprey/detail/core/state.hpp>

namespace osprey {

/// A spout's answer: ask again at once, ask again later, or never ask again.
enum class Poll : std::uint8_t { More, Idle, Done };

namespace detail {

class StateStore;
class Wakeup;

/// How much an asynchronous operator has left to do.
enum class CallLoad : std::uint8_t {
  None,
  UnderWay,
  Backlog,  ///< It has so much that its sources must pause.
};

/// One operator in one task. Only that task's thread calls it. Any exception fails the job.
class alignas(cacheLine) Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator();

  virtual void open();
  /// Is called after `open`. If this throws, `close` is still called, which is not so for `open`.
  virtual void opened();
  /// Follows every `open` that returned, even if the job has failed.
  virtual void close();

  // For spouts.
  virtual Poll poll();
  /// A file descriptor that becomes readable when an idle spout has more, or -1.
  [[nodiscard]] virtual int waitOn();
  /// The job is stopping. Returns true if the spout has records left and must be polled until done.
  virtual bool stop();
  /// For a spout that can lose its server: it has read all that the server had at this time.
  [[nodiscard]] virtual std::optional<std::chrono::steady_clock::time_point> caughtUpAt() const;

  // For bolts.
  /// `input` tells the inputs of a bolt apart, if it has several.
  virtual void process(Batch& batch, std::size_t input);
  /// Whether `process` leaves a batch as it is if that `isShared`.
  [[nodiscard]] virtual bool takesSharedBatches() const { return false; }
  virtual void tick();
  /// Is called when buffered records have waited long enough. It may be called between two rows of
  /// `process`, and must not emit.
  virtual void flush();

  /// Is asked only if `Inputs::isAsync` is set.
  [[nodiscard]] virtual CallLoad callLoad() const;
  /// Whether a rule has met `Inputs::readyAfter`.
  [[nodiscard]] virtual bool hasItsRules() const;

  /// For an operator that makes watermarks from several splits: the split that holds them back.
  [[nodiscard]] virtual SplitId slowestSplit() const;

  /// When the operator next has something to do, by its `Clock`.
  [[nodiscard]] virtual std::optional<Timestamp> deadline() const;
  /// Is called when the deadline has been reached.
  virtual void wake(Timestamp now);

  /// Is called with a control message before the operators downstream get it. Records that it emits
  /// go ahead of the message.
  virtual void control(const Control& message);
  /// The input has ended.
  virtual void finish();

  /// Adds the tables without keys that its factory has declared to `state`. Is called right after a
  /// barrier. The `StateStore` saves keyed state.
  virtual void save(TaskState& state) const;
  /// Is called after keyed state has been restored and before `open`, and must not emit. On a first
  /// run there may be no tables.
  virtual void restore(const TaskState& state);
};

/// Processing time, which a `TestStream` upstream simulates.
class Clock {
 public:
  [[nodiscard]] virtual Timestamp now() const = 0;
  /// How long the task has waited for input. Waiting for a slow consumer does not count.
  [[nodiscard]] virtual Duration waited() const = 0;
  /// When the task's latest message was sent. The task has received everything that any sender sent
  /// before that time.
  [[nodiscard]] virtual Timestamp latestSendTime() const { return Timestamp::min(); }

 protected:
  ~Clock() = default;
};

/// What becomes of input that a spout cannot make a record of.
enum class BadRecords : std::uint8_t { Fail, Skip, Divert };

/// What an operator does about a record that its result has to leave out, beside counting it.
enum class OnDrop : std::uint8_t { Nothing, Warn, Fail };

/// Whether one record comes before another of the same time. Each task calls a copy of its own.
using TieBreak = std::function<bool(const void* one, const void* other)>;

/// What the plan knows about an operator's inputs.
struct Inputs {
  /// For each input, the key that it is grouped by, or null.
  std::vector<std::shared_ptr<const Key>> keys{};
  /// The type of each. A spout has none.
  std::vector<const RecordType*> types{};
  bool timed = false;
  bool simulated = false;
  /// The records are a combiner's partial results.
  bool combined = false;
  bool inTimeOrder = false;
  /// One for each input if `inTimeOrder` is set. A function may be empty.
  std::vector<TieBreak> tieBreaks{};
  std::optional<Duration> stateTtl{};
  /// Set for a spout that can reject input.
  std::optional<BadRecords> badRecords{};
  OnDrop onDrop = OnDrop::Nothing;
  /// The operator, or an `eventTime` upstream of it, gives no watermark before the input ends.
  bool defersWatermark = false;
  Dataflow dataflow{};
  /// The first input is held in memory until the rules on the second have been read.
  bool heldForBroadcast = false;
  /// If it is set, the rules have been read once it is true for one. Each task calls a copy.
  std::function<bool(const void* rule)> readyAfter{};
  /// The second input has rules that hold the watermark, and come first at equal times.
  bool rulesInTimeOrder = false;
  /// A sink's records are held until a checkpoint covers them, so that none can come again.
  /// An asynchronous sink holds them itself.
  bool heldForCheckpoint = false;
  /// The operator's calls end on other threads. Its clock is never a simulated one.
  bool isAsync = false;
  /// For such an operator: its last output has a consumer, so a failed call does not fail the job.
  bool failuresAreRead = false;
};

/// The context that an operator is constructed with. Everything in it outlives the operator.
struct Wiring {
  TaskContext& task;
  FlushFlag& flushFlag;
  std::span<Outlet* const> outlets;
  const Inputs& inputs;
  const Clock& clock;
  /// How many records of the current batch the operator has not started. An operator that may be
  /// slow updates this, so that monitoring sees progress within a batch.
  std::atomic<std::size_t>& rowsLeft;
  StateStore& stateStore;
  Wakeup& wakeup;
};

inline void advanceAll(const Wiring& wiring, Timestamp watermark) {
  for (Outlet* outlet : wiring.outlets) outlet->advance(watermark);
}

/// Makes an operator for each task. Tasks may call it at the same time.
class OperatorFactory {
 public:
  virtual ~OperatorFactory();
  [[nodiscard]] virtual std::unique_ptr<Operator> create(const Wiring& wiring) = 0;
  /// What its operators keep in a checkpoint.
  [[nodiscard]] virtual StateSpec state(const Inputs& inputs);
  /// Destroys the user's part or callable. The job is over, and `create` is not called again.
  virtual void releaseUserCode() noexcept;
};

}  // namespace detail
}  // namespace osprey
