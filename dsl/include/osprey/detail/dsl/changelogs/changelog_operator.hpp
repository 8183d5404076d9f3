// What the operators of changelogs share.
#pragma once

#include <osprey/detail/dsl/operators/keyed_operator.hpp>
#include <osprey/dsl/changelog.hpp>

namespace osprey::detail {

/// Whether `V` can be the value of a changelog. If not, compiling this says why.
template <class V>
consteval bool checkRow() {
  static_assert(isCopyable<V>, "osprey: the values of a Changelog must be copyable");
  if constexpr (isCopyable<V> && checkRecord<V>()) return checkEncodable<V>();
  return false;
}

template <class T>
struct HasOwnCodec {
  static constexpr Verdict verdict = HasCodec<T> ? Verdict::Found : Verdict::SearchShownParts;
};

/// A `Codec` may make one key of values that differ, as `2` and `2.0` are in a `Record`.
template <class V>
bool isSameRow(const V& one, const V& other) {
  if constexpr (findWithin<HasOwnCodec, V>()) {
    thread_local std::array<std::string, 2> bytes;
    for (std::string& each : bytes) each.clear();
    Writer{bytes[0]}.write(one);
    Writer{bytes[1]}.write(other);
    return bytes[0] == bytes[1];
  } else {
    return SameKey<V>{}(one, other);
  }
}

template <class K, class V>
std::shared_ptr<Key> keyOfUpserts() {
  return makeKey<K, Upsert<K, V>>(&Upsert<K, V>::key);
}

/// `step` gives the `Upsert`s of the keys that its own task has.
template <class K, class V>
Changelog<K, V> changelogAt(const Port& step) {
  return {step, step.keyedBy(keyOfUpserts<K, V>())};
}

/// Keeps a `State` for each key. A change has the event time of its cause, or that of the watermark
/// if that is later, so it is never late. The watermark is passed on only after a batch.
template <class K, class State, class... In>
class ChangelogOperator : public Operator {
 public:
  explicit ChangelogOperator(const Wiring& connections)
      : wiring{connections}, states{connections.stateStore, {}}, inputs_{connections} {}

  static void declare(const auto& /*prototype*/, const Inputs& /*inputs*/, StateSpec& spec) {
    StatesLayout<K, State>::table.declare(spec);
  }

  void restore(const TaskState& state) override { watermark = passed_ = state.watermark; }

 protected:
  /// Calls `visit(side, key, record, time)` for each record, and then `endBatch`.
  template <class Visit>
  void forEachChange(Batch& batch, std::size_t input, Visit visit) {
    inputs_.read(
        batch, input, states, [this](Timestamp mark) { watermark = std::max(watermark, mark); },
        [&](auto side, const Hashed<K>& key, auto& record, Timestamp time) {
          stamp(time);
          visit(side, key, record, time);
        });
    endBatch(batch.size());
  }

  virtual void endBatch(std::size_t /*records*/) { passWatermark(); }

  void passWatermark() {
    passed_ = std::min(watermark, justBefore(Timestamp::max()));
    advanceAll(wiring, watermark);
  }

  void stamp(Timestamp time) {
    for (Outlet* outlet : wiring.outlets) outlet->stamp(std::max(time, passed_));
  }

  template <class V>
  void emitUpsert(const K& key, std::optional<V> value) {
    emit<Upsert<K, V>>(*wiring.outlets[0], Upsert<K, V>{key, std::move(value)});
  }

  Wiring wiring;
  KeyedState<K, State, StatesLayout<K, State>> states;
  Timestamp watermark = Timestamp::min();  // of the input

 private:
  KeyedInputs<K, In...> inputs_;
  Timestamp passed_ = Timestamp::min();
};

}  // namespace osprey::detail
