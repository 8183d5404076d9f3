// The base of the operators that keep a value for each key, saved by key group.
#pragma once

#include <osprey/detail/dsl/operators/key.hpp>
#include <osprey/detail/dsl/operators/part.hpp>
#include <osprey/detail/dsl/time/expiry.hpp>
#include <osprey/detail/dsl/time/keyed_inputs.hpp>

namespace osprey::detail {

template <class K, class State>
struct StatesLayout {
  static constexpr KeyedTable<K, State> table{"states"};
  static constexpr RowFormat format = table.format();

  static void save(const State& state, RowWriter& row) { table.put(row, state); }
  static State load(const StateRow& row) {
    return table.only(row, [](State&& state) { return std::move(state); });
  }
};

template <class K, class T, class State>
class KeyedOperator : public Operator {
 public:
  explicit KeyedOperator(const Wiring& connections)
      : wiring{connections},
        states{connections.stateStore, {}},
        inputs_{connections},
        expiry_{connections, connections.inputs.stateTtl} {}

  [[nodiscard]] std::optional<Timestamp> deadline() const final { return expiry_.deadline(); }
  void wake(Timestamp now) final {
    expiry_.wake(now, [this](const K& key) { states.erase(key); });
  }

  static void declare(const auto& /*prototype*/, const Inputs& inputs, StateSpec& spec) {
    StatesLayout<K, State>::table.declare(spec);
    Expiry<K>::declare(inputs.stateTtl, inputs, spec);
  }

  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return states.tableToPrefetch(); }
  void fetch(std::span<const Hashed<K>> keys) {
    states.fetch(keys);
    expiry_.fetch(keys);
  }

 protected:
  /// Calls `visit(state, record, time)` for each record. A key's first state comes from `create()`.
  template <class Create, class Visit>
  void forEachKeyed(Batch& batch, Create create, Visit visit) {
    Outlet& outlet = *wiring.outlets[0];
    outlet.enterSplit(batch.split);
    const auto forget = [this](const K& key) { states.erase(key); };
    inputs_.read(
        batch, 0, *this,
        [&](Timestamp watermark) {
          expiry_.advance(watermark, forget);
          outlet.advance(watermark);
        },
        [&](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
          if (expiry_.active() && expiry_.touchAtWatermark(key, time)) states.erase(key);
          outlet.stamp(time);
          visit(states.at(key, create).value, record, time);
        });
  }

  Wiring wiring;
  KeyedState<K, State, StatesLayout<K, State>> states;

 private:
  KeyedInputs<K, T> inputs_;
  Expiry<K> expiry_;
};

}  // namespace osprey::detail
