// Runs a user's process: a state and timers for each key, over one input or two.
#pragma once

#include <osprey/detail/dsl/operators/part.hpp>
#include <osprey/detail/dsl/time/expiry.hpp>
#include <osprey/detail/dsl/time/keyed_inputs.hpp>
#include <osprey/dsl/key_context.hpp>

namespace osprey::detail {

template <class P, class Context>
concept HasOnTimer = requires(P& process, P::State& state, Context& context) {
  process.onTimer(Timestamp{}, state, context);
};

template <class P, class Context>
concept HasOnProcessingTimer = requires(P& process, P::State& state, Context& context) {
  process.onProcessingTimer(Timestamp{}, state, context);
};

/// The second input of a process that has `onBroadcast`.
template <class C, class SharedState>
struct Broadcast {
  using Record = C;
  using Shared = SharedState;
};

/// `BroadcastInput` is a `Broadcast`, of `void` if the process has no such input. `In` are the
/// record types of the keyed inputs.
template <class K, class U, class P, class BroadcastInput, class... In>
class ProcessOperator final : public PartOperator<P> {
  using State = P::State;
  using Shared = BroadcastInput::Shared;
  using Context = KeyContext<K, U, Shared>;

 public:
  ProcessOperator(const Wiring& connections, P&& process)
      : PartOperator<P>{connections, std::move(process)},
        outlet_{connections.outlets[0]},
        inputs_{connections},
        keys_{connections.stateStore, {this}},
        expiry_{connections, connections.inputs.stateTtl} {}

  void process(Batch& batch, std::size_t input) override {
    const auto onWatermark = [this](Timestamp watermark) {
      if (watermark > watermark_) advance(watermark);
    };
    if constexpr (!std::is_void_v<Shared>) {
      if (input == 1) {
        using C = BroadcastInput::Record;
        return forEachRowRange(batch, onWatermark, [&](std::size_t begin, std::size_t end) {
          for (C& record : batch.records<C>().subspan(begin, end - begin)) {
            if (awaitsRules_ && readyAfter_(&record)) awaitsRules_ = false;
            this->part.onBroadcast(std::move(record), shared_);
            this->wiring.flushFlag.check();
          }
        });
      }
    }
    inputs_.read(batch, input, *this, onWatermark,
                 [this](auto side, const Hashed<K>& key, auto& record, Timestamp time) {
                   this->addRecord(side, key, record, time);
                 });
  }

  [[nodiscard]] bool hasItsRules() const override { return readyAfter_ && !awaitsRules_; }

  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return keys_.tableToPrefetch(); }
  void fetch(std::span<const Hashed<K>> keys) {
    keys_.fetch(keys);
    expiry_.fetch(keys);
  }

  [[nodiscard]] std::optional<Timestamp> deadline() const override {
    const std::optional<Timestamp> expiry = expiry_.deadline();
    return expiry && !processingTimers_.dueBy(*expiry) ? expiry : processingTimers_.next();
  }

  void wake(Timestamp now) override {
    runProcessingTimers(now, true);
    expiry_.wake(now, [this](const K& key) { forget(key); });
  }

  void finish() override {
    runProcessingTimers(Timestamp::max(), false);
    advance(Timestamp::max());
    runProcessingTimers(Timestamp::max(), false);
  }

  static void declare(P& arguments, const Inputs& inputs, StateSpec& spec) {
    PartOperator<P>::declare(arguments, inputs, spec);
    keyTable.declare(spec);
    Expiry<K>::declare(inputs.stateTtl, inputs, spec);
    if constexpr (!std::is_void_v<Shared>) sharedTable.declare(spec);
    if (inputs.readyAfter) awaitsRulesTable.declare(spec);
  }

  void save(TaskState& state) const override {
    PartOperator<P>::save(state);
    if constexpr (!std::is_void_v<Shared>) sharedTable.saver(state)(shared_);
    if (awaitsRules_) awaitsRulesTable.saver(state)(true);
  }

  void restore(const TaskState& state) override {
    PartOperator<P>::restore(state);
    outlet_->advance(watermark_ = state.watermark);
    if constexpr (!std::is_void_v<Shared>) {
      sharedTable.restore(state, [this](Shared&& shared) {
        shared_ = std::move(shared);
        awaitsRules_ = false;
      });
      if (readyAfter_)
        awaitsRulesTable.restore(state, [this](bool awaits) { awaitsRules_ = awaits; });
    }
  }

 private:
  using Times = std::set<Timestamp>;
  using SharedState = std::conditional_t<std::is_void_v<Shared>, std::monostate, Shared>;
  static constexpr KeyedTable<K, std::optional<State>, Timestamp, Times, Times> keyTable{"keys"};
  static constexpr PlainTable<SharedState> sharedTable{"shared", Scope::Job};
  static constexpr PlainTable<bool> awaitsRulesTable{"awaitsRules", Scope::Job};

  struct Entry {
    std::optional<State> state;
    KeyTimers timers;
    Timestamp newest = Timestamp::min();  // the latest time of the key's records
    TimerHandle eventHandle;
    TimerHandle processingHandle;

    [[nodiscard]] std::size_t heapBytes() const { return heapBytesOf(state) + heapBytesOf(timers); }
  };
  using Position = KeyTable<K, Entry>::Entry*;

  struct Layout {
    static constexpr RowFormat format = keyTable.format();
    ProcessOperator* owner;

    static void save(const Entry& entry, RowWriter& row) {
      keyTable.put(row, entry.state, entry.newest, entry.timers.event, entry.timers.processing);
    }
    static Entry load(const StateRow& row) {
      return keyTable.only(row, [](std::optional<State>&& state, Timestamp newest, Times&& event,
                                   Times&& processing) {
        return Entry{std::move(state), {std::move(event), std::move(processing)}, newest, {}, {}};
      });
    }
    static DueTimes dueTimes(const Entry& entry) {
      const auto first = [](const Times& times) {
        return times.empty() ? std::nullopt : std::optional{*times.begin()};
      };
      return {first(entry.timers.event), first(entry.timers.processing)};
    }
    void schedule(const K& key, Entry& entry) const {
      entry.eventHandle = entry.processingHandle = {};
      owner->schedule(key, entry);
    }
  };

  template <std::size_t I, class T>
  void addRecord(Side<I> /*side*/, const Hashed<K>& key, T& record, Timestamp time) {
    Position position = &keys_.at(key);
    if (expiry_.touch(key, time)) position->value.state.reset();
    position->value.newest = std::max(position->value.newest, time);
    outlet_->stamp(time);
    call(position, time, true, [&](State& state, Context& context) {
      if constexpr (I == 0) {
        this->part.process(std::move(record), state, context);
      } else {
        this->part.processOther(std::move(record), state, context);
      }
    });
    if (eventTimers_.dueBy(watermark_)) advance(watermark_);
  }

  /// Calls the user's code. Then it schedules the timers that were set, and frees the state if it
  /// was cleared.
  template <class Callback>
  void call(Position position, Timestamp time, bool maySetTimers, Callback callback) {
    auto& [key, entry] = *position;
    CallState current{time, watermark_, &entry.timers, &this->wiring.clock, maySetTimers};
    Context context = contextOf(key, current);
    // A timer may create a state again after it has expired. That state must expire too.
    if (!entry.state) expiry_.touch(key, std::min(time, watermark_), false);
    callback(entry.state ? *entry.state : entry.state.emplace(State{}), context);
    if (current.clearsState) entry.state.reset();
    scheduleOrRemove(position);
  }

  Context contextOf(const K& key, CallState& current) {
    if constexpr (std::is_void_v<Shared>) {
      return {key, current, Collector<U>{*outlet_}};
    } else {
      return {key, current, Collector<U>{*outlet_}, shared_};
    }
  }

  /// Schedules the key's earliest timers, or removes the key if it has no state and no timer.
  void scheduleOrRemove(Position position) {
    auto& [key, entry] = *position;
    schedule(key, entry);
    if (!entry.state && entry.timers.event.empty() && entry.timers.processing.empty())
      keys_.erase(position);
  }

  void schedule(const K& key, Entry& entry) {
    const auto& [event, processing] = entry.timers;
    if (!event.empty()) {
      if (!HasOnTimer<P, Context>) throw Error{"it sets a timer, but has no onTimer"};
      eventTimers_.schedule(entry.eventHandle, *event.begin(), key);
    }
    if (!processing.empty()) {
      if (!HasOnProcessingTimer<P, Context>)
        throw Error{"it sets a timer, but has no onProcessingTimer"};
      processingTimers_.schedule(entry.processingHandle, *processing.begin(), key);
    }
  }

  /// Takes the queue's keys for `time`, and calls `fire(position, time)` for each that still has a
  /// timer at that time.
  template <class Fire>
  void runAt(Timestamp time, TimerQueue<K>& queue, TimerHandle Entry::* timerHandle,
             std::set<Timestamp> KeyTimers::* timers, Fire fire) {
    for (const K& key : queue.takeAt(time)) {
      Position position = keys_.findInMemory(key);
      if (position == nullptr || !(position->value.*timerHandle).take(time)) continue;
      (position->value.timers.*timers).erase(time) > 0 ? fire(position, time)
                                                       : scheduleOrRemove(position);
    }
  }

  void advance(Timestamp watermark) {
    watermark_ = watermark;
    const auto expire = [this](Timestamp time) {
      expiry_.advance(time, [this](const K& key) { forget(key); });
    };
    if constexpr (HasOnTimer<P, Context>) {
      for (auto next = eventTimers_.next(); next && *next <= watermark;
           next = eventTimers_.next()) {
        expire(justBefore(*next));
        outlet_->advance(justBefore(*next));
        outlet_->stamp(*next);
        runAt(*next, eventTimers_, &Entry::eventHandle, &KeyTimers::event,
              [this](Position position, Timestamp time) {
                const bool maySetTimers =
                    watermark_ < Timestamp::max() || time <= position->value.newest;
                call(position, time, maySetTimers, [&](State& state, Context& context) {
                  this->part.onTimer(time, state, context);
                });
              });
      }
    }
    expire(watermark);
    outlet_->advance(watermark);
  }

  void runProcessingTimers(Timestamp now, bool maySetTimers) {
    if constexpr (HasOnProcessingTimer<P, Context>) {
      for (auto next = processingTimers_.next(); next && *next <= now;
           next = processingTimers_.next()) {
        outlet_->stampLatest();
        runAt(*next, processingTimers_, &Entry::processingHandle, &KeyTimers::processing,
              [&](Position position, Timestamp time) {
                call(position, time, maySetTimers, [&](State& state, Context& context) {
                  this->part.onProcessingTimer(time, state, context);
                });
              });
      }
      if (eventTimers_.dueBy(watermark_)) advance(watermark_);
    }
  }

  void forget(const K& key) {
    Position position = keys_.find(key);
    if (position == nullptr) return;
    position->value.state.reset();
    scheduleOrRemove(position);
  }

  Outlet* outlet_;
  KeyedInputs<K, In...> inputs_;
  Timestamp watermark_ = Timestamp::min();
  KeyedState<K, Entry, Layout> keys_;
  TimerQueue<K> eventTimers_{keys_, TimeDomain::Event};
  TimerQueue<K> processingTimers_{keys_, TimeDomain::Processing};
  Expiry<K> expiry_;
  SharedState shared_{};
  std::function<bool(const void*)> readyAfter_ = this->wiring.inputs.readyAfter;
  bool awaitsRules_ = static_cast<bool>(readyAfter_);
};

}  // namespace osprey::detail
