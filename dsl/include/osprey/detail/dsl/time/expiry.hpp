// The time to live of keyed state.
#pragma once

#include <osprey/detail/core/operator.hpp>
#include <osprey/detail/dsl/state/keyed_state.hpp>

namespace osprey::detail {

/// For `StateSpec::settings`. The setting must not change on a restore, because a key that was
/// saved with no expiry time would count as expired.
std::string describeTimeToLive(bool timed);

/// Tracks when each key expires. It uses event time if the stream has it, and otherwise processing
/// time. With no time to live, it does nothing.
template <class K>
class Expiry {
 public:
  Expiry(const Wiring& wiring, std::optional<Duration> timeToLive)
      : timed_{wiring.inputs.timed},
        clock_{&wiring.clock},
        timeToLive_{timeToLive},
        deadlines_{wiring.stateStore, {this}} {}

  [[nodiscard]] bool active() const { return timeToLive_.has_value(); }

  /// Notes a record with this event time. Returns true if the key is new or has expired, so that
  /// its state must be reset. Any other key gets a later expiry time only if `renew` is set.
  bool touch(const Hashed<K>& key, Timestamp time, bool renew = true) {
    if (!timeToLive_) return false;
    if (!timed_) time = clock_->now();
    Deadline& expiry = deadlines_.at(key).value;
    const bool expired = time >= expiry.end;
    if (expired || renew) expiry.end = std::max(expiry.end, plus(time, *timeToLive_));
    timers_.schedule(expiry.timerHandle, expiry.end, *key);
    return expired;
  }

  /// Like `touch`, but a key also counts as expired if the watermark has passed its expiry time,
  /// even if a late record set that time after the last `advance`.
  [[gnu::noinline]] bool touchAtWatermark(const Hashed<K>& key, Timestamp time) {
    auto* const entry = time < watermark_ ? deadlines_.find(key) : nullptr;
    if (entry != nullptr && entry->value.end <= watermark_) deadlines_.erase(entry);
    return touch(key, time);
  }

  void fetch(std::span<const Hashed<K>> keys) { deadlines_.fetch(keys); }

  /// Calls `forget(key)` for each key that has expired at this watermark.
  template <class Forget>
  void advance(Timestamp watermark, Forget forget) {
    if (timed_) expireUpTo(watermark_ = std::max(watermark_, watermark), forget);
  }

  [[nodiscard]] std::optional<Timestamp> deadline() const {
    return timed_ ? std::nullopt : timers_.next();
  }

  template <class Forget>
  void wake(Timestamp now, Forget forget) {
    if (!timed_) expireUpTo(now, forget);
  }

  static void declare(std::optional<Duration> timeToLive, const Inputs& inputs, StateSpec& spec) {
    if (!timeToLive) return;
    if (!spec.settings.empty()) spec.settings += ", ";
    spec.settings += describeTimeToLive(inputs.timed);
    expiryTable.declare(spec);
  }

 private:
  static constexpr KeyedTable<K, Timestamp> expiryTable{"expiry"};

  struct Deadline {
    Timestamp end = Timestamp::min();
    TimerHandle timerHandle;
  };

  struct Layout {
    static constexpr RowFormat format{expiryTable.format().table, true, false, false};
    Expiry* owner;

    static void save(const Deadline& expiry, RowWriter& row) { expiryTable.put(row, expiry.end); }
    static Deadline load(const StateRow& row) {
      Deadline expiry;
      expiryTable.forEach(row, [&](Timestamp end) { expiry.end = std::max(expiry.end, end); });
      return expiry;
    }
    static DueTimes dueTimes(const Deadline& expiry) { return {expiry.end}; }
    void schedule(const K& key, Deadline& expiry) const {
      owner->timers_.schedule(expiry.timerHandle = {}, expiry.end, key);
    }
  };

  template <class Forget>
  void expireUpTo(Timestamp limit, Forget& forget) {
    for (auto time = timers_.next(); time && *time <= limit; time = timers_.next()) {
      for (const K& key : timers_.takeAt(*time)) {
        auto* const entry = deadlines_.findInMemory(key);
        if (entry == nullptr || !entry->value.timerHandle.take(*time)) continue;
        if (Deadline& expiry = entry->value; expiry.end > limit) {
          timers_.schedule(expiry.timerHandle, expiry.end, key);
        } else {
          deadlines_.erase(entry);
          forget(key);
        }
      }
    }
  }

  bool timed_;
  const Clock* clock_;
  std::optional<Duration> timeToLive_;
  Timestamp watermark_ = Timestamp::min();
  KeyedState<K, Deadline, Layout> deadlines_;
  TimerQueue<K> timers_{deadlines_, TimeDomain::Event};  // one queue serves for either domain
};

}  // namespace osprey::detail
