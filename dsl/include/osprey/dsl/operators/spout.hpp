// Runs a spout. Ranges, `generate` and the connectors are all spouts.
#pragma once

#include <osprey/dsl/operators/part.hpp>
#include <osprey/dsl/stream.hpp>

namespace osprey::detail {

template <class S>
class SpoutOperator final : public PartOperator<S> {
 public:
  SpoutOperator(const Wiring& connections, S&& spout)
      : PartOperator<S>{connections, std::move(spout)}, out_{*connections.outlets[0]} {}

  /// Asks until the task has something else to see to, which it does at least once in each delay.
  Poll poll() override {
    const Pulse& pulse = this->wiring.pulse;
    Poll answer = Poll::More;
    do {
      answer = this->part.next(out_);
    } while (answer == Poll::More && !pulse.due() && !pulse.beaten() && !pulse.stopping());
    return answer;
  }

  [[nodiscard]] int waitOn() override {
    if constexpr (requires { this->part.waitOn(); }) return this->part.waitOn();
    return -1;
  }

  bool stop() override {
    constexpr bool drains = requires { this->part.drain(); };
    if constexpr (drains) this->part.drain();
    return drains;
  }

 private:
  Collector<typename S::Output> out_;
};

template <class S>
auto addSpout(const std::shared_ptr<Pipeline>& pipeline, std::string_view kind, S spout) {
  using T = Stored<typename S::Output>;
  if constexpr (checkRecord<T>()) {
    return StreamProducer<T>{
        addPart<SpoutOperator<S>, T>(Port{pipeline}, Node::Role::Source, kind, std::move(spout))};
  }
}

}  // namespace osprey::detail
