// The fast path for sessions. Nearly every record extends its key's latest session, so that session
// is kept in a small entry. It moves to `OpenWindows` only at its end, or when a record does not
// fit this case.
#pragma once

#include <osprey/detail/dsl/time/open_windows.hpp>
#include <osprey/dsl/windows.hpp>

namespace osprey::detail {

/// A session here has not ended, and is later than all its key's windows in `Open`, the operator's
/// `OpenWindows`. If a key's records are ahead of the watermark, its previous session may be here
/// too. `WindowOperator` describes the members.
///
/// Most sessions are extended before they end, so of those in memory, only the ones that end by
/// `horizon_` have a timer. When the watermark reaches the horizon, one scan sets the next timers.
template <class K, class A, class Open>
class LatestSessions {
  using PendingWindow = Open::PendingWindow;

 public:
  LatestSessions(const Sessions& shape, A& aggregator, Open& open, StateStore& store)
      : gap_{shape.gap},
        aggregator_{&aggregator},
        open_{&open},
        latest_{store, {&latestEnds_, &horizon_}},
        previous_{store, {&previousEnds_, &horizon_}} {}

  [[nodiscard]] const KeyTableBase* tableToPrefetch() const { return latest_.tableToPrefetch(); }
  void fetch(std::span<const Hashed<K>> keys) {
    latest_.fetch(keys);
    previous_.fetch(keys);
    open_->fetch(keys);
  }

  template <class S, class T>
  bool addRecord(S side, const Hashed<K>& key, T& record, Timestamp time, Timestamp watermark) {
    const TimeWindow recordWindow{time, plus(time, gap_)};
    Entry* const entry = latest_.find(key);
    if (entry == nullptr || time < entry->value.bounds.start || time >= entry->value.bounds.end ||
        recordWindow.end == Timestamp::max()) [[unlikely]] {
      return addOutsideLatest(side, key, entry, record, recordWindow, watermark);
    }
    PendingWindow& session = entry->value;
    session.bounds.end = std::max(session.bounds.end, recordWindow.end);
    addToWindow(*aggregator_, session.accumulator, side, std::move(record), time);
    return true;
  }

  template <class Before>
  void advance(Timestamp watermark, Before before) {
    endUpTo(std::min(watermark, horizon_), before);
    if (watermark < horizon_) return;
    // The horizon moves by a quarter of the gap, or a quarter of the way to the last end if that is
    // more. So a session is scanned only a few times for each of its records.
    const Duration step =
        std::max(gap_ / 4, (lastEnd_.time_since_epoch() / 4) - (watermark.time_since_epoch() / 4));
    horizon_ = plus(watermark, step);
    for (const Entry& entry : previous_.inMemory()) scheduleEnd(previousEnds_, entry);
    for (const Entry& entry : latest_.inMemory()) scheduleEnd(latestEnds_, entry);
    endUpTo(watermark, before);
  }

  static void declare(StateSpec& spec) {
    latestTable.declare(spec);
    previousTable.declare(spec);
  }
  void restore(const TaskState& /*state*/) {}

 private:
  using Entry = KeyTable<K, PendingWindow>::Entry;
  using SessionTable = KeyedTable<K, TimeWindow, AccumulatorOf<A>>;
  static constexpr SessionTable latestTable{"sessions"};
  static constexpr SessionTable previousTable{"previousSessions"};

  template <const SessionTable& Table>
  struct Layout {
    static constexpr RowFormat format = Table.format();
    TimerQueue<K>* ends;
    const Timestamp* horizon;

    static void save(const PendingWindow& session, RowWriter& row) {
      Table.put(row, session.bounds, session.accumulator);
    }
    static PendingWindow load(const StateRow& row) {
      return Table.only(row, [](TimeWindow bounds, AccumulatorOf<A>&& accumulator) {
        return PendingWindow{bounds, std::move(accumulator)};
      });
    }
    static DueTimes dueTimes(const PendingWindow& session) { return {session.bounds.end}; }
    void schedule(const K& key, const PendingWindow& session) const {
      if (session.bounds.end <= *horizon) ends->add(session.bounds.end, key);
    }
  };

  void scheduleEnd(TimerQueue<K>& ends, const Entry& entry) const {
    if (entry.value.bounds.end <= horizon_) ends.add(entry.value.bounds.end, entry.key);
  }

  /// A key's previous session ends before its latest, so the order of their times is enough.
  template <class Before>
  void endUpTo(Timestamp watermark, Before& before) {
    while (latestEnds_.dueBy(watermark) || previousEnds_.dueBy(watermark)) {
      const Timestamp time = std::min(latestEnds_.next().value_or(Timestamp::max()),
                                      previousEnds_.next().value_or(Timestamp::max()));
      before(time);
      previousEnds_.dueBy(time) ? endAt(time, previous_, previousEnds_)
                                : endAt(time, latest_, latestEnds_);
    }
  }

  /// Ends the table's sessions that end at `time`. One that has been extended is scheduled again.
  template <class Table>
  void endAt(Timestamp time, Table& table, TimerQueue<K>& ends) {
    const std::vector<K>& keys = ends.takeAt(time);
    due_.assign(keys.begin(), keys.end());
    table.inMemory().prefetch(std::span<const Hashed<K>>{due_});
    for (const Hashed<K>& key : due_) {
      Entry* const entry = table.inMemory().find(key);
      if (entry == nullptr) continue;
      if (entry->value.bounds.end > time) {
        scheduleEnd(ends, *entry);
      } else {
        open_->fireOnTime(*key, entry->value.bounds, std::move(entry->value.accumulator));
        table.erase(entry);
      }
    }
  }

  /// Adds a record that is not within its key's latest session. `entry` is that session, or null.
  template <class S, class T>
  [[gnu::noinline]] bool addOutsideLatest(S side, const Hashed<K>& key, Entry* entry, T& record,
                                          TimeWindow recordWindow, Timestamp watermark) {
    Entry* const previous = previous_.find(key);
    const auto followsOtherSessions = [&] {
      return previous != nullptr ? recordWindow.start >= previous->value.bounds.end
                                 : !open_->has(key);
    };
    const auto fold = [&](PendingWindow& session) {
      addToWindow(*aggregator_, session.accumulator, side, std::move(record), recordWindow.start);
      return true;
    };
    const bool hasEnd = recordWindow.end < Timestamp::max();
    if (hasEnd && entry == nullptr && watermark < recordWindow.end && followsOtherSessions()) {
      return fold(setLatest(key, nullptr, {recordWindow, aggregator_->create()}));
    }
    if (entry != nullptr) {
      TimeWindow& bounds = entry->value.bounds;
      if (recordWindow.start < bounds.start && recordWindow.end > bounds.start &&
          recordWindow.end <= bounds.end && followsOtherSessions()) {
        bounds.start = recordWindow.start;
        return fold(entry->value);
      }
      if (previous != nullptr) {
        open_->insertPending(key, std::move(previous->value));
        previous_.erase(previous);
      }
      if (hasEnd && recordWindow.start >= bounds.end) {
        scheduleEnd(previousEnds_, previous_.add(key, std::move(entry->value)));
        return fold(setLatest(key, entry, {recordWindow, aggregator_->create()}));
      }
      open_->insertPending(key, std::move(entry->value));
    }
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it may lie in the record
    const K copy = *key;
    const bool taken =
        open_->add(side, key, recordWindow, std::move(record), recordWindow.start, watermark);
    if (std::optional<PendingWindow> last = open_->releaseLast(copy)) {
      setLatest(copy, entry, std::move(*last));
    } else if (entry != nullptr) {
      latest_.erase(entry);
    }
    return taken;
  }

  /// Stores the key's latest session. It never ends before the one that it replaces, so an existing
  /// timer stays valid.
  PendingWindow& setLatest(const Hashed<K>& key, Entry* entry, PendingWindow&& session) {
    lastEnd_ = std::max(lastEnd_, session.bounds.end);
    if (entry != nullptr) return entry->value = std::move(session);
    Entry& added = latest_.add(key, std::move(session));
    scheduleEnd(latestEnds_, added);
    return added.value;
  }

  Duration gap_;
  A* aggregator_;
  Open* open_;
  KeyedState<K, PendingWindow, Layout<latestTable>> latest_;
  KeyedState<K, PendingWindow, Layout<previousTable>> previous_;
  Timestamp lastEnd_ = Timestamp::min();  // the latest end that any session had when stored
  Timestamp horizon_ = Timestamp::min();
  TimerQueue<K> latestEnds_{latest_, TimeDomain::Event};
  TimerQueue<K> previousEnds_{previous_, TimeDomain::Event};
  std::vector<Hashed<K>> due_;
};

}  // namespace osprey::detail
