// A source that follows a script of records, watermarks and clock readings, for testing a pipeline.
#pragma once

#include <algorithm>
#include <map>
#include <osprey/detail/dsl/records/ownership.hpp>
#include <osprey/dsl/parts.hpp>

namespace osprey {

/// Lets several `TestStream`s share one script and one clock. An operator that reads several of
/// them gets their steps in the order in which they were appended. Its copies share the script.
class TestScript {
  template <class T>
  friend class TestStream;

  struct Steps {
    std::uint64_t count = 0;
    /// The time that the clock moves to, by the number of the step.
    std::map<std::uint64_t, Timestamp> clockMoves;
  };

  std::shared_ptr<Steps> steps_ = std::make_shared<Steps>();
};

/// A source that plays a script of records, watermarks and clock moves. The operators downstream
/// use its clock, which starts at the epoch, so a test never has to sleep.
template <class T>
class TestStream {
 public:
  using Output = T;
  /// How many steps of the script it has played.
  std::uint64_t state = 0;

  TestStream() = default;
  /// Makes a stream whose steps are appended to a shared script.
  explicit TestStream(const TestScript& script) : shared_{script.steps_} {}
  TestStream(const TestStream&)
    requires detail::isCopyable<T>
  = default;
  TestStream(TestStream&&) noexcept = default;
  TestStream& operator=(TestStream&&) noexcept = default;

  /// Appends a record with this event time to the script.
  TestStream& add(T value, Timestamp time) & {
    return append(Kind::Record, time, std::move(value));
  }
  /// Appends a move of the watermark to `time`. Throws `Error` if that is before the last
  /// watermark.
  TestStream& advanceWatermark(Timestamp time) & {
    if (time < std::exchange(watermark_, time))
      throw Error{"a TestStream's watermark cannot go back"};
    return append(Kind::Watermark, time);
  }
  /// Appends a move of the clock by `span`. Throws `Error` if that is negative.
  TestStream& advanceProcessingTime(Duration span) & {
    if (span < Duration::zero()) throw Error{"a TestStream's clock cannot go back"};
    if (!shared_) return append(Kind::Clock, clock_ = detail::plus(clock_, span));
    auto& moves = shared_->clockMoves;
    const Timestamp time = detail::plus(moves.empty() ? Timestamp{} : moves.rbegin()->second, span);
    moves[++shared_->count] = time;
    return *this;
  }

  /// Appends a record with this event time, and returns the script.
  TestStream add(T value, Timestamp time) && { return std::move(add(std::move(value), time)); }
  /// Appends a move of the watermark, and returns the script. Throws `Error` if it goes back.
  TestStream advanceWatermark(Timestamp time) && { return std::move(advanceWatermark(time)); }
  /// Appends a move of the clock, and returns the script. Throws `Error` if `span` is negative.
  TestStream advanceProcessingTime(Duration span) && {
    return std::move(advanceProcessingTime(span));
  }

  /// Osprey calls this to declare the spout, which has one task and its own event time.
  static void configure(Configurer& configurer) {
    configurer.kind("TestStreamProducer").single("a TestStream follows one script");
    detail::Node& node = detail::Access::port(configurer)->node();
    node.time.gives = detail::TimeUse::Gives::Own;
    node.inputs.simulated = true;
  }

  /// Osprey calls this before the first step. It adds the moves of a shared clock.
  void setup(const TaskContext& /*task*/) {
    for (std::size_t place = 0; place < steps_.size(); ++place)
      order_.emplace(steps_[place].number, place);
    if (!shared_) return;
    for (const auto& [number, time] : shared_->clockMoves) {
      order_.emplace(number, steps_.size());
      steps_.push_back({Kind::Clock, time, {}, number});
    }
  }

  /// Osprey calls this to play the next step.
  Poll next(Collector<T>& out) {
    detail::Outlet& outlet = detail::Access::outlet(out);
    const auto first = order_.extract(order_.empty() ? 0 : order_.begin()->first);
    // Streams that share a script all end after its last step.
    if (shared_)
      outlet.announce(
          {detail::Control::Kind::ScriptStep, first ? first.key() : shared_->count + 1});
    if (!first) return Poll::Done;
    Step& step = steps_[first.mapped()];
    ++played_;
    // A resumed job replays the clock and the watermarks, but skips the records that it has sent.
    if (played_ <= state && step.value) return Poll::More;
    state = std::max<std::uint64_t>(state, played_);
    if (step.value) {
      outlet.stamp(step.time);
      out.push(std::move(*step.value));
    } else if (step.kind == Kind::Watermark) {
      outlet.advance(step.time);
    } else {
      outlet.announce({.kind = detail::Control::Kind::ClockMoved, .time = step.time});
    }
    return Poll::More;
  }

 private:
  enum class Kind : std::uint8_t { Record, Watermark, Clock };

  struct Step {
    Kind kind;
    Timestamp time;
    std::optional<T> value;
    std::uint64_t number;
  };

  TestStream& append(Kind kind, Timestamp time, std::optional<T> value = {}) {
    steps_.push_back({kind, time, std::move(value), shared_ ? ++shared_->count : steps_.size()});
    return *this;
  }

  std::shared_ptr<TestScript::Steps> shared_;
  std::vector<Step> steps_;
  std::map<std::uint64_t, std::size_t> order_;  // the steps still to play, by their numbers
  std::size_t played_ = 0;
  Timestamp watermark_ = Timestamp::min();
  Timestamp clock_{};
};

}  // namespace osprey
