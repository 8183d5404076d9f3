// Runs a spout. Ranges, `generate` and the connectors are all spouts.
#pragma once

#include <osprey/detail/dsl/operators/part.hpp>
#include <osprey/dsl/stream.hpp>

namespace osprey {
namespace detail {

/// Adds an output for bad records to a node, after its other outputs.
void addBadRecordsOutput(Node& node);

/// Calls a spout's `acknowledge` when a checkpoint completes, with the state that the spout had at
/// the barrier. This primary template is for a spout without `acknowledge`.
template <class S>
struct Acknowledger {
  static_assert(
      !requires { &S::acknowledge; },
      "osprey: acknowledge must be acknowledge(const State& stored), where State is the "
      "type of the member state");

  static void control(S& /*spout*/, const Control& /*message*/) {}
};

template <class S>
  requires requires(S& spout) { spout.acknowledge(std::as_const(spout.state)); }
struct Acknowledger<S> {
  std::optional<decltype(S::state)> saved;

  void control(S& spout, const Control& message) {
    if (message.kind == Control::Kind::Barrier) saved = spout.state;
    if (message.kind == Control::Kind::Completion && saved)
      spout.acknowledge(std::as_const(*saved));
  }
};

template <class S>
class SpoutOperator final : public PartOperator<S> {
  static constexpr bool canSkipToPresent = requires(S& spout) { spout.skipToPresent(); };

 public:
  SpoutOperator(const Wiring& connections, S&& spout)
      : PartOperator<S>{connections, std::move(spout)}, out_{*connections.outlets[0]} {}

  static void describe(Node& node) {
    if (RejectingSpout<S>) addBadRecordsOutput(node);
    if (!HasState<S>)
      node.promise = {Guarantee::None, "it has no member state to say where it was"};
    node.canSkipToPresent = canSkipToPresent;
  }

  void restore(const TaskState& state) override {
    PartOperator<S>::restore(state);
    skipsToPresent_ = state.skipsToPresent;
  }

  /// Calls the spout's `next` several times in a row. Returns early if the task must flush, has
  /// flushed or is stopping.
  Poll poll() override {
    constexpr int maxCalls = 64;
    constexpr std::uint64_t maxBatches = 4;  // so that it cannot get far ahead of other sources
    const FlushFlag& flushFlag = this->wiring.flushFlag;
    const Outlet& outlet = *this->wiring.outlets[0];
    const std::uint64_t enough = outlet.batchesSent() + maxBatches;
    const std::size_t flushes = flushFlag.flushes();
    for (int calls = 1;; ++calls) {
      const Poll status = next();
      if (status != Poll::More || calls == maxCalls || outlet.batchesSent() >= enough ||
          flushFlag.due() || flushFlag.flushes() != flushes || flushFlag.stopping())
        return status;
    }
  }

  void control(const Control& message) override { acknowledger_.control(this->part, message); }

  [[nodiscard]] int waitOn() override {
    if constexpr (requires { this->part.waitOn(); }) return this->part.waitOn();
    return -1;
  }

  [[nodiscard]] std::optional<std::chrono::steady_clock::time_point> caughtUpAt() const override {
    if constexpr (requires { this->part.caughtUpAt(); }) return this->part.caughtUpAt();
    static_assert(
        requires { this->part.caughtUpAt(); } || !requires { &S::caughtUpAt; },
        "osprey: caughtUpAt must be std::chrono::steady_clock::time_point caughtUpAt() const");
    return std::nullopt;
  }

  bool stop() override {
    constexpr bool drains = requires { this->part.drain(); };
    if constexpr (drains) this->part.drain();
    return drains;
  }

 private:
  void opened() override {
    if constexpr (canSkipToPresent) {
      if (skipsToPresent_) this->part.skipToPresent();
    }
  }

  Poll next() {
    if constexpr (RejectingSpout<S>) {
      return this->part.next(out_, rejects_);
    } else {
      return this->part.next(out_);
    }
  }

  Collector<typename S::Output> out_;
  Rejects rejects_{this->wiring};
  Acknowledger<S> acknowledger_;
  bool skipsToPresent_ = false;
};

template <class S>
auto addSpout(const Port& start, std::string_view kind, S spout) {
  using T = Stored<typename S::Output>;
  if constexpr (checkRecord<T>()) {
    return StreamProducer<T>{
        addPart<SpoutOperator<S>, T>(start, Node::Role::Source, kind, std::move(spout))};
  }
}

/// Returns the output with the bad records of the operator at `port`, and stops them from failing
/// the job. Throws `Error` if the operator has no such output.
Port badRecordsOf(const Port& port);

}  // namespace detail

template <class T>
StreamProducer<BadRecord> StreamProducer<T>::badRecords() const {
  return StreamProducer<BadRecord>{detail::badRecordsOf(port_)};
}

}  // namespace osprey
