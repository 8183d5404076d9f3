// `intervalJoin`: pairs the records of two streams whose times are close.
#pragma once

#include <osprey/detail/dsl/operators/join.hpp>

namespace osprey {
namespace detail {

/// A pair matches when `left + lower <= right <= left + upper`.
struct Interval {
  Duration lower;
  Duration upper;

  /// The first and last time, both included, that a partner of a record on this side can have.
  [[nodiscard]] std::pair<Timestamp, Timestamp> partners(std::size_t side, Timestamp time) const {
    if (side == 0) return {plus(time, lower), plus(time, upper)};
    return {minus(time, upper), minus(time, lower)};
  }
};

template <class K, class L, class R>
class IntervalJoinOperator final : public Operator {
 public:
  IntervalJoinOperator(const Wiring& wiring, Interval interval)
      : wiring_{wiring}, interval_{interval}, inputs_{wiring}, keys_{wiring.stateStore, {this}} {}

  void process(Batch& batch, std::size_t input) override {
    inputs_.read(
        batch, input, keys_,
        [this](Timestamp watermark) {
          if (watermark > watermark_) advance(watermark);
        },
        [this](auto side, const Hashed<K>& key, auto& record, Timestamp time) {
          this->addRecord(side, key, record, time);
        });
  }

  static void declare(Interval /*interval*/, const Inputs& /*inputs*/, StateSpec& spec) {
    leftTable.declare(spec);
    rightTable.declare(spec);
  }

  void restore(const TaskState& state) override { watermark_ = state.watermark; }

 private:
  static constexpr KeyedTable<K, Timestamp, L> leftTable{"left"};
  static constexpr auto rightTable = KeyedTable<K, Timestamp, R>{"right"}.inRowsOf(leftTable);

  struct Buffered {
    std::pair<std::multimap<Timestamp, L>, std::multimap<Timestamp, R>> records;
    TimerHandle timerHandle;
  };

  struct Layout {
    static constexpr RowFormat format = leftTable.format(rightTable);
    IntervalJoinOperator* owner;

    static void save(const Buffered& buffered, RowWriter& row) {
      for (const auto& [time, record] : buffered.records.first) leftTable.put(row, time, record);
      for (const auto& [time, record] : buffered.records.second) rightTable.put(row, time, record);
    }
    static Buffered load(const StateRow& row) {
      Buffered buffered;
      const auto addTo = [](auto& records) {
        return [&records](Timestamp time, auto&& record) {
          records.emplace_hint(records.end(), time, std::forward<decltype(record)>(record));
        };
      };
      leftTable.forEach(row, addTo(buffered.records.first));
      rightTable.forEach(row, addTo(buffered.records.second));
      return buffered;
    }
    [[nodiscard]] DueTimes dueTimes(const Buffered& buffered) const {
      const auto lastPartner = [this](std::size_t side, const auto& records) {
        return records.empty() ? Timestamp::max()
                               : owner->interval_.partners(side, records.begin()->first).second;
      };
      return {std::min(lastPartner(0, buffered.records.first),
                       lastPartner(1, buffered.records.second))};
    }
    void schedule(const K& key, Buffered& buffered) const {
      owner->timers_.schedule(buffered.timerHandle = {},
                              dueTimes(buffered).front().value_or(Timestamp::max()), key);
    }
  };

  template <std::size_t I, class T>
  void addRecord(Side<I> side, const Hashed<K>& recordKey, T& record, Timestamp time) {
    if (time < watermark_) {
      late_.report(time, watermark_);
      return countDropped(*wiring_.outlets[1]);
    }
    auto& [key, buffered] = keys_.at(recordKey);
    const auto [from, to] = interval_.partners(side, time);
    const auto& others = std::get<1 - I>(buffered.records);
    Outlet& outlet = *wiring_.outlets[0];
    for (auto other = others.lower_bound(from); other != others.end() && other->first <= to;
         ++other) {
      using Row = Joined<K, L, R>;
      outlet.stamp(std::max(time, other->first));
      if constexpr (I == 0) {
        emit<Row>(outlet, Row{key, record, other->second});
      } else {
        emit<Row>(outlet, Row{key, other->second, record});
      }
    }
    auto& own = std::get<I>(buffered.records);
    own.emplace_hint(own.end(), time, std::move(record));
    timers_.schedule(buffered.timerHandle, interval_.partners(side, time).second, key);
  }

  void advance(Timestamp watermark) {
    watermark_ = watermark;
    const Timestamp last = justBefore(watermark);
    for (auto time = timers_.next(); time && *time <= last; time = timers_.next()) {
      for (const K& key : timers_.takeAt(*time)) {
        auto* const entry = keys_.findInMemory(key);
        if (entry == nullptr || !entry->value.timerHandle.take(*time)) continue;
        expire(Side<0>{}, key, entry->value);
        expire(Side<1>{}, key, entry->value);
        if (!entry->value.timerHandle.time) keys_.erase(entry);
      }
    }
    advanceAll(wiring_, watermark);
  }

  /// Frees the records whose partners would all be late, and sets a timer for the next record.
  template <std::size_t I>
  void expire(Side<I> side, const K& key, Buffered& buffered) {
    auto& records = std::get<I>(buffered.records);
    for (; !records.empty(); records.erase(records.begin())) {
      const Timestamp last = interval_.partners(side, records.begin()->first).second;
      if (last >= watermark_) return timers_.schedule(buffered.timerHandle, last, key);
    }
  }

  Wiring wiring_;
  LateRecords late_{wiring_.task, wiring_.inputs.onDrop};
  Interval interval_;
  KeyedInputs<K, L, R> inputs_;
  Timestamp watermark_ = Timestamp::min();
  KeyedState<K, Buffered, Layout> keys_;
  TimerQueue<K> timers_{keys_, TimeDomain::Event};
};

}  // namespace detail

template <class K, class T>
template <class Other>
auto KeyedStreamProducer<K, T>::intervalJoin(const Other& other, Duration lower, Duration upper,
                                             detail::SourceLine line) const {
  if constexpr (detail::checkOtherStream<K, Other>()) {
    using R = Other::value_type;
    if constexpr (detail::checkPairable<T, R>()) {
      const detail::Port port =
          detail::addOperator<detail::IntervalJoinOperator<K, T, R>, Joined<K, T, R>, bool>(
              detail::Access::port(*this).at(line), detail::Node::Role::Step,
              "IntervalJoinProducer", detail::Interval{lower, upper});
      detail::Access::port(other).connectSecondInput(port);
      detail::Node& node = port.node();
      node.time.needs = detail::TimeUse::Needs::Times;
      node.time.accumulates = true;
      node.time.needsCompleteInput = true;
      node.dropReason = "older than the watermark";
      node.addArgumentError(detail::durationError("the upper bound", upper, lower));
      return StreamProducer<Joined<K, T, R>>{port};
    }
  }
}

}  // namespace osprey
