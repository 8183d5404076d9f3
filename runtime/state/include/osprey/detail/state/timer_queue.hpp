// The timers of a `KeyedState` in one time domain. A key's timers are where the key is: on a wheel
// while it is in memory, and in an index on disk once it has been evicted. They are not saved,
// since a key's state says when they are due.
#pragma once

#include <osprey/detail/state/keyed_state_base.hpp>
#include <osprey/detail/state/timer_wheel.hpp>

namespace osprey::detail {

class TimerQueueBase {
 public:
  TimerQueueBase(const TimerQueueBase&) = delete;
  TimerQueueBase& operator=(const TimerQueueBase&) = delete;

 protected:
  /// `state` must outlive it.
  TimerQueueBase(KeyedStateBase& state, TimeDomain domain);
  virtual ~TimerQueueBase();

  /// No timer on disk is earlier than this.
  [[nodiscard]] const std::optional<Timestamp>& firstOnDisk() const { return firstOnDisk_; }
  /// Trims the store, and loads the keys of the first timers on disk.
  void loadFirst();

 private:
  friend KeyedStateBase;

  // These are of the wheel.
  [[nodiscard]] virtual std::size_t size() const = 0;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  virtual void clear() = 0;

  void putOnDisk(Timestamp time, std::string_view id);

  std::optional<Timestamp> firstOnDisk_;
  std::string firstPlace_;  // where in the index that timer is, or was
  KeyedStateBase* state_;
  TimeDomain domain_;
};

/// An item is a key, or starts with one. `TimerWheel` describes the members.
template <class Item>
class TimerQueue final : public TimerQueueBase {
 public:
  TimerQueue(KeyedStateBase& state, TimeDomain domain) : TimerQueueBase{state, domain} {}

  template <class... Parts>
  void schedule(TimerHandle& handle, Timestamp time, const Parts&... parts) {
    wheel_.schedule(handle, time, parts...);
  }
  void add(Timestamp time, Item item) { wheel_.add(time, std::move(item)); }

  /// No timer is earlier than this, but there may be none at this time.
  [[nodiscard]] std::optional<Timestamp> next() const {
    return firstOnDisk() && !wheel_.dueBy(*firstOnDisk()) ? firstOnDisk() : wheel_.next();
  }
  [[nodiscard]] bool dueBy(Timestamp time) const {
    return wheel_.dueBy(time) || (firstOnDisk() && *firstOnDisk() <= time);
  }

  /// Removes some of the items for `time`, which `next` has returned. The result is valid until the
  /// next call. An item is stale unless its key is in memory. This may trim the store.
  const std::vector<Item>& takeAt(Timestamp time) {
    if (firstOnDisk() && *firstOnDisk() <= time) loadFirst();
    return wheel_.dueBy(time) ? wheel_.takeNext() : none_;
  }

 private:
  [[nodiscard]] std::size_t size() const override { return wheel_.size(); }
  [[nodiscard]] std::size_t bytes() const override { return wheel_.bytes(); }
  void clear() override { wheel_.clear(); }

  TimerWheel<Item> wheel_;
  std::vector<Item> none_;
};

}  // namespace osprey::detail
