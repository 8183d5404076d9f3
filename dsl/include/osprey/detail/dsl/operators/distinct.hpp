// `distinct`: drops a record if a record with the same key and a nearby time has been kept.
#pragma once

#include <osprey/detail/dsl/operators/factory.hpp>
#include <osprey/detail/dsl/time/expiry.hpp>
#include <osprey/detail/dsl/time/kept_times.hpp>
#include <osprey/detail/dsl/time/keyed_inputs.hpp>
#include <osprey/dsl/keyed_stream.hpp>
#include <osprey/dsl/windows.hpp>

namespace osprey {
namespace detail {

/// It uses event time if the stream has it, and otherwise processing time.
template <class K, class T>
class DistinctOperator final : public Operator {
 public:
  DistinctOperator(const Wiring& wiring, Duration within)
      : outlet_{wiring.outlets[0]},
        clock_{wiring.inputs.timed ? nullptr : &wiring.clock},
        inputs_{wiring},
        within_{within},
        keys_{wiring.stateStore, {this}} {}

  void process(Batch& batch, std::size_t input) override {
    inputs_.read(
        batch, input, keys_,
        [this](Timestamp watermark) {
          if (clock_ == nullptr) expire(watermark);
          outlet_->advance(watermark);
        },
        [this](Side<0>, const Hashed<K>& key, T& record, Timestamp time) {
          if (!keeps(key, clock_ == nullptr ? time : clock_->now())) return;
          outlet_->stamp(time);
          emit<T>(*outlet_, std::move(record));
        });
  }

  [[nodiscard]] std::optional<Timestamp> deadline() const override {
    return clock_ == nullptr ? std::nullopt : expiries_.next();
  }
  void wake(Timestamp now) override { expire(now); }

  static void declare(Duration /*within*/, const Inputs& inputs, StateSpec& spec) {
    spec.settings = describeTimeToLive(inputs.timed);
    table.declare(spec);
  }

  void restore(const TaskState& state) override {
    if (clock_ == nullptr) now_ = state.watermark;
  }

 private:
  static constexpr KeyedTable<K, Timestamp> table{"expiry"};

  struct Seen {
    KeptTimes kept;
    TimerHandle timerHandle;
  };

  struct Layout {
    static constexpr RowFormat format = table.format();
    DistinctOperator* owner;

    static void save(const Seen& seen, RowWriter& row) {
      seen.kept.forEachEnd([&](Timestamp end) { table.put(row, end); });
    }
    static Seen load(const StateRow& row) {
      Seen seen;
      table.forEach(row, [&](Timestamp end) { seen.kept.add(end); });
      return seen;
    }
    static DueTimes dueTimes(const Seen& seen) { return {seen.kept.firstEnd()}; }
    void schedule(const K& key, Seen& seen) const {
      owner->expiries_.schedule(seen.timerHandle = {}, seen.kept.firstEnd(), key);
    }
  };

  bool keeps(const Hashed<K>& key, Timestamp time) {
    const auto* const entry = keys_.peek(key);
    if (entry != nullptr && entry->value.kept.covers(time, within_, now_)) return false;
    if (const Timestamp end = plus(time, within_); end > now_) remember(key, end);
    return true;
  }

  void remember(const Hashed<K>& key, Timestamp end) {
    Seen& seen = keys_.at(key).value;
    seen.kept.add(end);
    expiries_.schedule(seen.timerHandle, seen.kept.firstEnd(), *key);
  }

  void expire(Timestamp now) {
    now_ = clock_ == nullptr ? std::max(now_, now) : now;  // the clock may be put back
    for (auto time = expiries_.next(); time && *time <= now_; time = expiries_.next()) {
      for (const K& key : expiries_.takeAt(*time)) {
        auto* const entry = keys_.findInMemory(key);
        if (entry == nullptr || !entry->value.timerHandle.take(*time)) continue;
        Seen& seen = entry->value;
        seen.kept.forgetUpTo(now_) ? expiries_.schedule(seen.timerHandle, seen.kept.firstEnd(), key)
                                   : keys_.erase(entry);
      }
    }
  }

  Outlet* outlet_;
  const Clock* clock_;  // null if the stream has event time
  KeyedInputs<K, T> inputs_;
  Duration within_;
  Timestamp now_ = Timestamp::min();  // the watermark, or the clock at the last expiry
  KeyedState<K, Seen, Layout> keys_;
  TimerQueue<K> expiries_{keys_, TimeDomain::Event};  // one queue serves for either domain
};

}  // namespace detail

template <class K, class T>
KeyedStreamProducer<K, T> KeyedStreamProducer<K, T>::distinct(Duration within,
                                                              detail::SourceLine line) const {
  const detail::Port port = detail::addOperator<detail::DistinctOperator<K, T>, T>(
      detail::Access::port(*this).at(line), detail::Node::Role::Step, "DistinctProducer", within);
  port.node().time.needs = detail::TimeUse::Needs::TimesIfAny;
  port.node().time.needsTimeOrder = true;
  port.node().addArgumentError(detail::durationError("the time of distinct", within));
  return keyed(Unkeyed{port});
}

}  // namespace osprey
