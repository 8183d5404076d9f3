// The general implementation of windows: merging, triggers, lateness and the accumulation modes.
// Each window of each key has its own accumulator.
#pragma once

#include <osprey/detail/dsl/aggregators/group.hpp>
#include <osprey/detail/dsl/state/keyed_state.hpp>
#include <osprey/detail/dsl/time/keyed_inputs.hpp>
#include <osprey/dsl/triggers.hpp>
#include <set>

namespace osprey::detail {

struct WindowRules {
  Duration lateness{};
  Accumulation mode = Accumulation::Accumulating;
};

/// `Send::send(outlet, pane)` turns a pane into records.
template <class K, class A, class G, class Send, bool Merges>
class OpenWindows {
  using Accumulator = AccumulatorOf<A>;
  using Result = ResultOf<A>;

 public:
  /// A window that has records and waits for its end. It has given no pane and set no timer.
  struct PendingWindow {
    TimeWindow bounds;
    Accumulator accumulator;

    [[nodiscard]] std::size_t heapBytes() const
      requires MayOwnHeap<Accumulator>
    {
      return heapBytesOf(accumulator);
    }
  };

  OpenWindows(const Wiring& wiring, A& aggregator, G trigger, WindowRules rules)
      : outlet_{wiring.outlets[0]},
        clock_{&wiring.clock},
        aggregator_{&aggregator},
        trigger_(std::move(trigger)),
        rules_{rules},
        keys_{wiring.stateStore, {this}} {
    if (rules.mode == Accumulation::Retracting && !Encodable<Result>) keys_.keepInMemory();
  }

  [[nodiscard]] Outlet& outlet() const { return *outlet_; }
  [[nodiscard]] Duration lateness() const { return rules_.lateness; }
  [[nodiscard]] bool has(const Hashed<K>& key) { return keys_.peek(key) != nullptr; }
  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return keys_.tableToPrefetch(); }
  void fetch(std::span<const Hashed<K>> keys) { keys_.fetch(keys); }

  /// Adds a record to a window, or returns false if that has expired. If it returns true, it may
  /// have moved from the record, which `key` may point into.
  template <class S, class T>
  bool add(S side, const Hashed<K>& key, TimeWindow bounds, T&& record, Timestamp time,
           Timestamp watermark) {
    auto* const keyEntry = &keys_.at(key);
    Open* open = windowFor(keyEntry->value, bounds, watermark);
    if (open == nullptr) {
      if (keyEntry->value.empty()) keys_.erase(keyEntry);
      return false;
    }
    open->newest = std::max(open->newest, time);
    TriggerTimers newTimers;
    TriggerContext context{open->bounds, time, watermark, ++open->pending, newTimers, *clock_};
    const bool fires = trigger_.onRecord(std::as_const(record), open->trigger, context);
    addToWindow(*aggregator_, open->accumulator, side, std::forward<T>(record), time);
    if (fires) fire(keyEntry->key, *open, open->timing());
    open->timers.keepEarlier(newTimers);
    schedule(keyEntry->key, *open);
    return true;
  }

  /// Merges a combiner's partial result into a window of a stream that has no event time.
  void merge(const Hashed<K>& key, TimeWindow bounds, Accumulator& part) {
    auto& [ownKey, windows] = keys_.at(key);
    Open& open = *windowFor(windows, bounds, Timestamp::min());
    ++open.pending;
    mergeInto(*aggregator_, open.accumulator, part);
    schedule(ownKey, open);
  }

  /// Gives the on-time pane of a window that a fast path has filled. The window is then kept if
  /// lateness is allowed.
  void fireOnTime(const K& key, TimeWindow bounds, Accumulator&& accumulator) {
    Open open{.bounds = bounds, .accumulator = std::move(accumulator), .pending = 1};
    if (rules_.lateness == Duration::zero()) return fire(key, open, Timing::OnTime, true);
    fire(key, open, Timing::OnTime);
    insert(key, std::move(open));
  }

  /// Inserts a window that overlaps no other window of its key.
  void insertPending(const Hashed<K>& key, PendingWindow&& window) {
    insert(key, {.bounds = window.bounds,
                 .accumulator = std::move(window.accumulator),
                 .pending = 1,
                 .awaitsEnd = true});
  }

  /// Removes and returns the key's last window, if that is a `PendingWindow` with a finite end.
  std::optional<PendingWindow> releaseLast(const Hashed<K>& key) {
    auto* const keyEntry = keys_.find(key);
    if (keyEntry == nullptr) return std::nullopt;
    const auto last = std::prev(keyEntry->value.end());
    Open& open = last->second;
    if (!open.awaitsEnd || open.bounds.end == Timestamp::max() || !open.toRetract.empty() ||
        open.timers.processing != Timestamp::max())
      return std::nullopt;
    std::optional<PendingWindow> released{{open.bounds, std::move(open.accumulator)}};
    keyEntry->value.erase(last);
    if (keyEntry->value.empty()) keys_.erase(keyEntry);
    return released;
  }

  /// The watermark at which `runAt` is due.
  [[nodiscard]] std::optional<Timestamp> next() const { return eventTimers_.next(); }

  /// Runs event timers for `time`, which `next` has returned. If the input has ended, a trigger's
  /// timer cannot set another, since that could go on for ever.
  void runAt(Timestamp time, bool inputEnded) {
    for (const WindowId& id : eventTimers_.takeAt(time)) {
      visitDue(id, &Open::eventHandle, time, [&](const K& key, Open& open) {
        const bool expires = plus(open.bounds.end, rules_.lateness) <= time;
        if (open.awaitsEnd && open.bounds.end <= time) {
          open.awaitsEnd = false;
          fire(key, open, Timing::OnTime, expires);
        }
        if (expires && open.pending > 0) fire(key, open, Timing::Late, true);
        if (!expires) callOnTimer(key, open, &TriggerTimers::event, time, time, !inputEnded);
        return expires;
      });
    }
  }

  /// The limit for the output watermark. A retraction has the time of the pane that it retracts,
  /// even if the window has grown since, so the watermark must wait until it has been sent.
  [[nodiscard]] Timestamp watermarkHold() const {
    return holds_.empty() ? Timestamp::max() : *holds_.begin();
  }

  [[nodiscard]] std::optional<Timestamp> deadline() const { return processingTimers_.next(); }

  void wake(Timestamp now, Timestamp watermark) {
    for (auto next = deadline(); next && *next <= now; next = deadline()) {
      const Timestamp time = *next;
      for (const WindowId& id : processingTimers_.takeAt(time)) {
        visitDue(id, &Open::processingHandle, time, [&](const K& key, Open& open) {
          callOnTimer(key, open, &TriggerTimers::processing, time, watermark, true);
          return false;
        });
      }
    }
  }

  static void declare(WindowRules rules, StateSpec& spec) {
    windowTable.declare(spec);
    if (rules.mode == Accumulation::Retracting) retractionTable.declare(spec);
  }

 private:
  using TriggerState = G::State;
  static constexpr KeyedTable<K, TimeWindow, Accumulator, std::uint64_t, Timestamp, bool,
                              TriggerState, Timestamp, Timestamp>
      windowTable{"windows"};
  static constexpr auto retractionTable =
      KeyedTable<K, TimeWindow, TimeWindow, Result, Timing>{"retractions"}.inRowsOf(windowTable);

  struct Open {
    TimeWindow bounds;
    Accumulator accumulator;
    std::uint64_t pending = 0;  // records since the last pane
    Timestamp newest = Timestamp::min();
    bool awaitsEnd = false;
    [[no_unique_address]] TriggerState trigger{};
    TriggerTimers timers{};
    TimerHandle eventHandle{};
    TimerHandle processingHandle{};
    std::vector<Pane<Unit, Result>> toRetract{};  // the panes that the next one retracts

    [[nodiscard]] Timing timing() const { return awaitsEnd ? Timing::Early : Timing::Late; }
    [[nodiscard]] std::size_t heapBytes() const {
      return heapBytesOf(accumulator) + heapBytesOf(trigger) + heapBytesOf(toRetract);
    }
  };

  using Windows = std::map<TimeWindow, Open>;
  using WindowId = std::pair<K, TimeWindow>;

  struct Layout {
    static constexpr RowFormat format = windowTable.format();
    OpenWindows* owner;

    static void save(const Windows& windows, RowWriter& row) {
      for (const auto& [slot, open] : windows) {
        windowTable.put(row, open.bounds, open.accumulator, open.pending, open.newest,
                        open.awaitsEnd, open.trigger, open.timers.event, open.timers.processing);
        for (const auto& pane : open.toRetract)
          retractionTable.put(row, open.bounds, pane.window, pane.value, pane.timing);
      }
    }

    [[nodiscard]] Windows load(const StateRow& row) const {
      Windows windows;
      windowTable.forEach(row, [&](TimeWindow bounds, Accumulator&& accumulator,
                                   std::uint64_t pending, Timestamp newest, bool awaitsEnd,
                                   TriggerState&& trigger, Timestamp event, Timestamp processing) {
        owner->addSaved(windows, {bounds,
                                  std::move(accumulator),
                                  pending,
                                  newest,
                                  awaitsEnd,
                                  std::move(trigger),
                                  {event, processing}});
      });
      retractionTable.forEach(
          row, [&](TimeWindow bounds, TimeWindow window, Result&& value, Timing timing) {
            std::prev(windows.upper_bound(slotOf(bounds)))
                ->second.toRetract.push_back({{}, window, std::move(value), timing});
          });
      return windows;
    }

    void restored(const Windows& windows) const {
      for (const auto& [slot, open] : windows) {
        for (const auto& pane : open.toRetract) owner->holdWatermarkFor(pane);
      }
    }

    [[nodiscard]] DueTimes dueTimes(const Windows& windows) const {
      Timestamp event = Timestamp::max();
      Timestamp processing = Timestamp::max();
      for (const auto& [slot, open] : windows) {
        event = std::min(event, owner->nextEventOf(open));
        processing = std::min(processing, open.timers.processing);
      }
      return {event, processing == Timestamp::max() ? std::nullopt : std::optional{processing}};
    }

    void schedule(const K& key, Windows& windows) const {
      for (auto& [slot, open] : windows) {
        open.eventHandle = open.processingHandle = {};
        owner->schedule(key, open);
      }
    }
  };

  /// A window's key in `Windows`. Windows that merge never overlap, so their start identifies them,
  /// and a later end does not change their key.
  static TimeWindow slotOf(TimeWindow bounds) {
    return Merges ? TimeWindow{bounds.start, bounds.start} : bounds;
  }

  /// Finds, creates or merges the window for a record with these bounds. Returns null if that
  /// window has expired.
  Open* windowFor(Windows& windows, TimeWindow bounds, Timestamp watermark) {
    auto first = windows.lower_bound(slotOf(bounds));
    auto last = first;
    if constexpr (Merges) {
      if (first != windows.begin() && std::prev(first)->second.bounds.end > bounds.start) --first;
      while (last != windows.end() && last->first.start < bounds.end) ++last;
      if (first != last) {
        bounds = {std::min(bounds.start, first->first.start),
                  std::max(bounds.end, std::prev(last)->second.bounds.end)};
      }
    } else if (first != windows.end() && first->first == bounds) {
      ++last;
    }
    if (watermark >= plus(bounds.end, rules_.lateness)) return nullptr;

    if (first == last || first->first != slotOf(bounds)) {
      first = windows.emplace_hint(first, slotOf(bounds), Open{bounds, aggregator_->create()});
    }
    Open& open = first->second;
    if constexpr (Merges) {
      for (auto part = std::next(first); part != last; part = windows.erase(part)) {
        mergeWindow(open, part->second);
      }
    }
    open.bounds = bounds;
    open.awaitsEnd = watermark < bounds.end;
    return &open;
  }

  void mergeWindow(Open& open, Open& part) {
    mergeInto(*aggregator_, open.accumulator, part.accumulator);
    if constexpr (requires { trigger_.merge(open.trigger, part.trigger); }) {
      trigger_.merge(open.trigger, part.trigger);
    } else if (!open.eventHandle.time && open.pending == 0) {
      open.trigger = std::move(part.trigger);  // a window that has only grown keeps its state
    }
    open.pending += part.pending;
    open.newest = std::max(open.newest, part.newest);
    open.timers.keepEarlier(part.timers);
    std::ranges::move(part.toRetract, std::back_inserter(open.toRetract));
  }

  void insert(const Hashed<K>& key, Open&& open) {
    const TimeWindow slot = slotOf(open.bounds);
    schedule(*key, keys_.at(key).value.emplace(slot, std::move(open)).first->second);
  }

  /// Two keys of an earlier release may now be one, so the key may already have the window.
  void addSaved(Windows& windows, Open&& saved) {
    const auto isSame = [&](const Open& open) {
      return Merges ? open.bounds.start < saved.bounds.end && saved.bounds.start < open.bounds.end
                    : open.bounds == saved.bounds;
    };
    auto known = windows.lower_bound(slotOf(saved.bounds));
    if (known != windows.begin() && isSame(std::prev(known)->second)) --known;
    for (; known != windows.end() && isSame(known->second); known = windows.erase(known)) {
      Open& other = known->second;
      saved.bounds = {std::min(saved.bounds.start, other.bounds.start),
                      std::max(saved.bounds.end, other.bounds.end)};
      saved.awaitsEnd |= other.awaitsEnd;
      mergeWindow(saved, other);
    }
    const TimeWindow slot = slotOf(saved.bounds);
    windows.emplace(slot, std::move(saved));
  }

  [[nodiscard]] Timestamp nextEventOf(const Open& open) const {
    const Timestamp end = open.awaitsEnd ? open.bounds.end : plus(open.bounds.end, rules_.lateness);
    return std::min(end, open.timers.event);
  }

  void schedule(const K& key, Open& open) {
    eventTimers_.schedule(open.eventHandle, nextEventOf(open), key, slotOf(open.bounds));
    if (open.timers.processing == Timestamp::max()) return;
    processingTimers_.schedule(open.processingHandle, open.timers.processing, key,
                               slotOf(open.bounds));
  }

  /// Calls `act(key, window)`, unless the timer is stale. `act` returns whether to remove the
  /// window.
  template <class Act>
  void visitDue(const WindowId& id, TimerHandle Open::* timerHandle, Timestamp time, Act act) {
    auto* const keyEntry = keys_.findInMemory(id.first);
    if (keyEntry == nullptr) return;
    const auto found = keyEntry->value.find(id.second);
    if (found == keyEntry->value.end() || !(found->second.*timerHandle).take(time)) return;
    if (!act(keyEntry->key, found->second)) return schedule(keyEntry->key, found->second);
    keyEntry->value.erase(found);
    if (keyEntry->value.empty()) keys_.erase(keyEntry);
  }

  /// Calls the trigger's `onTimer`, if its timer is still set for `time`.
  void callOnTimer(const K& key, Open& open, Timestamp TriggerTimers::* timer, Timestamp time,
                   Timestamp watermark, bool maySetTimers) {
    if (open.timers.*timer > time) return;
    open.timers.*timer = Timestamp::max();
    TriggerTimers newTimers;
    TriggerContext context{open.bounds, time, watermark, open.pending, newTimers, *clock_};
    if (trigger_.onTimer(time, open.trigger, context) && open.pending > 0) {
      fire(key, open, open.timing());
    }
    if (maySetTimers) open.timers.keepEarlier(newTimers);
  }

  void send(const Open& open, Pane<K, Result>&& pane) {
    const bool endless = pane.window.end == Timestamp::max();
    outlet_->stamp(endless ? std::max(open.newest, outlet_->watermark())
                           : justBefore(pane.window.end));
    Send::send(*outlet_, std::move(pane));
  }

  void holdWatermarkFor(const Pane<Unit, Result>& pane) {
    if (Merges && pane.timing == Timing::Early) holds_.insert(justBefore(pane.window.end));
  }

  void fire(const K& key, Open& open, Timing timing, bool last = false) {
    const bool discards = rules_.mode == Accumulation::Discarding;
    open.timers = {};
    if (std::exchange(open.pending, 0) == 0 && discards) return;
    for (Pane<Unit, Result>& old : open.toRetract) {
      send(open, {key, old.window, std::move(old.value), old.timing, true});
      if (Merges && old.timing == Timing::Early)
        holds_.erase(holds_.find(justBefore(old.window.end)));
    }
    open.toRetract.clear();

    Pane<K, Result> pane{key, open.bounds,
                         last || discards ? aggregator_->result(open.accumulator)
                                          : resultSoFar(*aggregator_, open.accumulator),
                         timing};
    if (discards && !last) open.accumulator = aggregator_->create();
    if constexpr (isCopyable<Result>) {
      if (rules_.mode == Accumulation::Retracting && !last) {
        open.toRetract.push_back({{}, pane.window, pane.value, timing});
        holdWatermarkFor(open.toRetract.back());
      }
    }
    send(open, std::move(pane));
  }

  Outlet* outlet_;
  const Clock* clock_;
  A* aggregator_;
  G trigger_;
  WindowRules rules_;
  KeyedState<K, Windows, Layout> keys_;
  std::multiset<Timestamp> holds_;
  TimerQueue<WindowId> eventTimers_{keys_, TimeDomain::Event};
  TimerQueue<WindowId> processingTimers_{keys_, TimeDomain::Processing};
};

}  // namespace osprey::detail
